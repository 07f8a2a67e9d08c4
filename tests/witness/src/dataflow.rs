//! A dataflow with exchanges, a loop and notifications: it counts the steps of Collatz sequences.
//!
//! It is all in one scope, since timely runs a separate progress protocol for each. Timely logs
//! neither the time of a message nor what an operator does with its capabilities, so the operators
//! add notes of those to its log.

use std::collections::BTreeMap;

use serde_json::json;
use timely::container::CapacityContainerBuilder;
use timely::dataflow::channels::pact::{Exchange, Pipeline};
use timely::dataflow::channels::pushers::Output;
use timely::dataflow::operators::generic::builder_rc::OperatorBuilder;
use timely::dataflow::operators::generic::{Operator, OutputBuilder};
use timely::dataflow::operators::{Capability, ConnectLoop, LoopVariable};
use timely::dataflow::{Scope, Stream};
use timely::logging::{TimelyEvent, TimelyLogger};
use timely::order::Product;
use timely::worker::ProgressMode;

use crate::logs::print_logs;

/// An epoch and a round.
pub type Time = Product<u64, u64>;
type Numbers<'scope> = Stream<'scope, Time, Vec<u64>>;

const EPOCHS: u64 = 4;
const NUMBERS_PER_EPOCH: u64 = 6;
/// Later than any round that is reached by counting.
const LAST_ROUND: u64 = 1 << 40;

pub fn run(workers: usize, mode: ProgressMode) {
    let mut config = timely::Config::process(workers);
    config.worker = config.worker.progress_mode(mode);
    let guards = timely::execute(config, |worker| {
        print_logs(worker);
        let notes = Notes(worker.logging().expect("a worker that logs"));
        worker.dataflow::<u64, _, _>(|outer| {
            outer.iterative::<u64, _, _>(|scope| build(scope, &notes));
        });
    });
    for outcome in guards.expect("workers that start").join() {
        outcome.expect("a worker that finishes");
    }
}

fn build(scope: Scope<Time>, notes: &Notes) {
    let (handle, again) = scope.loop_variable(1);
    let next = step([numbers(scope, notes), again], notes);
    let distinct = gather(
        next,
        "Distinct",
        notes,
        |time| time,
        |mut numbers| {
            numbers.sort_unstable();
            numbers.dedup();
            numbers
        },
    );
    distinct.clone().connect_loop(handle);
    let end_of_loop = |time: Time| Product::new(time.outer, LAST_ROUND);
    gather(distinct, "Count", notes, end_of_loop, |numbers| vec![numbers.len() as u64]).sink(
        Exchange::new(|_| 0),
        "Output",
        |(input, _)| input.for_each(|_, _| {}),
    );
}

/// Sends this worker's share of one epoch each time that it is scheduled.
fn numbers<'scope>(scope: Scope<'scope, Time>, notes: &Notes) -> Numbers<'scope> {
    let mut builder = OperatorBuilder::new("Numbers".to_owned(), scope);
    let (output, stream) = builder.new_output();
    let mut output = NotedOutput::new(output, notes);
    let activator = scope.activator_for(builder.operator_info().address);
    let (worker, workers, notes) = (scope.index(), scope.peers(), notes.clone());
    builder.build(|mut held| {
        move |_| {
            let Some(capability) = held.pop() else { return };
            notes.add("feeds", capability.time());
            let epoch = capability.time().outer;
            let all = epoch * NUMBERS_PER_EPOCH + 1..=(epoch + 1) * NUMBERS_PER_EPOCH;
            output.send(&capability, all.skip(worker).step_by(workers).collect());
            if epoch + 1 < EPOCHS {
                let next = Product::new(epoch + 1, 0);
                notes.add("holds", &next);
                held.push(capability.delayed(&next));
                activator.activate();
            }
        }
    });
    stream
}

/// Takes each number but 1 a step further.
fn step<'scope>(streams: [Numbers<'scope>; 2], notes: &Notes) -> Numbers<'scope> {
    let mut builder = OperatorBuilder::new("Step".to_owned(), streams[0].scope());
    let mut inputs = streams.map(|stream| builder.new_input(stream, Pipeline));
    let (output, stream) = builder.new_output();
    let mut output = NotedOutput::new(output, notes);
    let successor = |n: u64| if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
    builder.build(|_| {
        move |_| {
            for input in &mut inputs {
                input.for_each(|right, numbers| {
                    let next = numbers.drain(..).filter(|&n| n != 1).map(successor).collect();
                    output.send(&right.delayed(only_time(right.stamp().iter()), 0), next);
                });
            }
        }
    });
    stream
}

/// Exchanges numbers, and keeps each until the input's frontier has passed the time that is `due`.
fn gather<'scope>(
    stream: Numbers<'scope>,
    name: &str,
    notes: &Notes,
    due: fn(Time) -> Time,
    summarise: fn(Vec<u64>) -> Vec<u64>,
) -> Numbers<'scope> {
    let mut builder = OperatorBuilder::new(name.to_owned(), stream.scope());
    let mut input = builder.new_input(stream, Exchange::new(|&number| number));
    let (output, stream) = builder.new_output();
    let (mut output, notes) = (NotedOutput::new(output, notes), notes.clone());
    let mut pending: BTreeMap<Time, (Capability<Time>, Vec<u64>)> = BTreeMap::new();
    builder.build(|_| {
        move |frontiers| {
            input.for_each(|right, numbers| {
                let time = due(*only_time(right.stamp().iter()));
                notes.add("requests", &time);
                let new = || (right.delayed(&time, 0), Vec::new());
                pending.entry(time).or_insert_with(new).1.append(numbers);
            });
            pending.retain(|time, (capability, numbers)| {
                let must_wait = frontiers[0].less_equal(time);
                if !must_wait {
                    notes.add("is notified", time);
                    output.send(capability, summarise(std::mem::take(numbers)));
                }
                must_wait
            });
        }
    });
    stream
}

fn only_time<'a>(mut times: impl Iterator<Item = &'a Time>) -> &'a Time {
    let time = times.next().expect("a message with a time");
    assert!(times.next().is_none(), "a message with several times");
    time
}

#[derive(Clone)]
struct Notes(TimelyLogger);

impl Notes {
    fn add(&self, what: &str, time: &Time) {
        self.0.log(TimelyEvent::Text(json!([what, time]).to_string()));
    }
}

struct NotedOutput {
    output: OutputBuilder<Time, CapacityContainerBuilder<Vec<u64>>>,
    notes: Notes,
}

impl NotedOutput {
    fn new(output: Output<Time, Vec<u64>>, notes: &Notes) -> Self {
        Self { output: OutputBuilder::from(output), notes: notes.clone() }
    }

    /// Nothing stays in a buffer, so timely logs the messages straight after the note.
    fn send(&mut self, capability: &Capability<Time>, numbers: Vec<u64>) {
        self.notes.add("sends", capability.time());
        self.output.activate().session(capability).give_iterator(numbers.into_iter());
    }
}
