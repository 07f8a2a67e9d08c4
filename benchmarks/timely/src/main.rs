//! The peer of `benchmarks/micro.py`. Each process is one worker.
//!
//! `micro INDEX ADDRESS,ADDRESS barrier ROUNDS` prints the nanoseconds that each round took.
//! `micro INDEX ADDRESS,ADDRESS exchange ROUNDS RECORDS` prints the nanoseconds that all took, and
//! the sum of the numbers that ended on this worker. `exchange-large` does the same with large buffers.

mod large_buffers;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Instant;

use large_buffers::{LargeBuffers, CAPACITY};
use timely::container::{CapacityContainerBuilder, LengthPreservingContainerBuilder, PushInto};
use timely::dataflow::channels::pact::{ExchangeCore, Pipeline};
use timely::dataflow::operators::generic::Operator;
use timely::dataflow::operators::{Concat, ConnectLoop, Feedback, ToStream};
use timely::worker::Worker;
use timely::CommunicationConfig;

type Numbers = CapacityContainerBuilder<Vec<u64>>;

/// The multiplier of pointstamp's key hash, so that the same numbers cross in both.
const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;

/// Scrambles a number, so that its next worker cannot be foreseen.
const MULTIPLIER: u64 = 6_364_136_223_846_793_005;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let mut config = timely::Config::thread();
    config.communication = CommunicationConfig::Cluster {
        threads: 1,
        process: arguments[0].parse().expect("an index"),
        addresses: arguments[1].split(',').map(String::from).collect(),
        report: false,
        zerocopy: false,
    };
    let guards = timely::execute(config, move |worker| {
        let number = |place: usize| arguments[place].parse().expect("a number");
        // Timely connects by polling, so one process may start a second after the other.
        barrier(worker, 2);
        match arguments[2].as_str() {
            "barrier" => {
                for pair in barrier(worker, number(3)).windows(2) {
                    println!("{}", (pair[1] - pair[0]).as_nanos());
                }
            }
            "exchange-large" => exchange::<LargeBuffers>(worker, number(3), number(4)),
            _ => exchange::<Numbers>(worker, number(3), number(4)),
        }
    });
    for outcome in guards.expect("workers that start").join() {
        outcome.expect("a worker that finishes");
    }
}

fn finish(worker: &mut Worker) {
    while worker.has_dataflows() {
        worker.step_or_park(None);
    }
}

/// Each worker holds a round until no earlier one can come round the loop. No record is sent.
fn barrier(worker: &mut Worker, rounds: u64) -> Vec<Instant> {
    let instants = Rc::new(RefCell::new(Vec::new()));
    let noted = Rc::clone(&instants);
    worker.dataflow::<u64, _, _>(|scope| {
        let (handle, again) = scope.feedback::<Vec<u64>>(1);
        let idle = again.unary_frontier::<Numbers, _, _, _>(Pipeline, "Barrier", |first, _| {
            let mut held = Some(first);
            move |(_, frontier), _| {
                if let Some(due) = held.take_if(|held| !frontier.less_equal(held.time())) {
                    noted.borrow_mut().push(Instant::now());
                    let next = due.time() + 1;
                    held = (next <= rounds).then(|| due.delayed(&next));
                }
            }
        });
        idle.connect_loop(handle);
    });
    finish(worker);
    instants.take()
}

/// In each round every number goes to the worker of its hash, which scrambles it.
///
/// Numbers are held as pointstamp's `rebatch` holds them. If each buffer went on at once, the
/// rounds would interleave, and the exchange would cut ever smaller ones.
fn exchange<Buffers>(worker: &mut Worker, rounds: u64, records: u64)
where
    Buffers: LengthPreservingContainerBuilder<Container = Vec<u64>> + PushInto<u64> + 'static,
{
    let first = worker.index() as u64 * records;
    let total = Rc::new(Cell::new(0u64));
    let summed = Rc::clone(&total);
    worker.dataflow::<u64, _, _>(|scope| {
        let (handle, again) = scope.feedback::<Vec<u64>>(1);
        let numbers = (first..first + records).to_stream(scope).concat(again);
        let by_hash = ExchangeCore::<Buffers, _>::new_core(|n: &u64| n.wrapping_mul(GOLDEN) >> 63);
        let next = numbers.unary_frontier::<Numbers, _, _, _>(by_hash, "Step", |_, _| {
            let mut held = BTreeMap::new();
            move |(input, frontier), output| {
                input.for_each(|time, numbers| {
                    for number in numbers.iter_mut() {
                        *number = number.wrapping_mul(MULTIPLIER).wrapping_add(1);
                    }
                    let round = *time.least().expect("a round");
                    if round + 1 < rounds {
                        let begin = || (time.delayed(&round, 0), Vec::new());
                        held.entry(round).or_insert_with(begin).1.push(std::mem::take(numbers));
                    } else {
                        let add = |sum: u64, number: &u64| sum.wrapping_add(*number);
                        summed.set(numbers.iter().fold(summed.get(), add));
                    }
                });
                held.retain(|round, (capability, buffers)| {
                    let count: usize = buffers.iter().map(Vec::len).sum();
                    let waits = count < CAPACITY && frontier.less_equal(round);
                    if !waits {
                        output.session(capability).give_containers(buffers.iter_mut());
                    }
                    waits
                });
            }
        });
        next.connect_loop(handle);
    });
    let start = Instant::now();
    finish(worker);
    println!("{}\n{}", start.elapsed().as_nanos(), total.get());
}
