//! The peer of `benchmarks/micro.py`. Each process is one worker.
//!
//! `micro INDEX ADDRESS,ADDRESS barrier ROUNDS` prints the nanoseconds that each round took.
//! `micro INDEX ADDRESS,ADDRESS exchange ROUNDS RECORDS` prints the nanoseconds that all took, and
//! the sum of the numbers that ended on this worker.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Instant;

use timely::container::CapacityContainerBuilder;
use timely::dataflow::channels::pact::{Exchange, Pipeline};
use timely::dataflow::operators::generic::Operator;
use timely::dataflow::operators::{Concat, ConnectLoop, Feedback, ToStream};
use timely::worker::Worker;
use timely::CommunicationConfig;

type Numbers = CapacityContainerBuilder<Vec<u64>>;

/// The multiplier of pointstamp's key hash, so that the same numbers cross in both.
const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;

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
        match arguments[2].as_str() {
            "barrier" => barrier(worker, number(3)),
            _ => exchange(worker, number(3), number(4)),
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
fn barrier(worker: &mut Worker, rounds: u64) {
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
    for pair in instants.borrow().windows(2) {
        println!("{}", (pair[1] - pair[0]).as_nanos());
    }
}

/// In each round every number goes to the worker of its hash, which adds 1 to it.
fn exchange(worker: &mut Worker, rounds: u64, records: u64) {
    let first = worker.index() as u64 * records;
    let total = Rc::new(Cell::new(0));
    let summed = Rc::clone(&total);
    worker.dataflow::<u64, _, _>(|scope| {
        let (handle, again) = scope.feedback::<Vec<u64>>(1);
        let numbers = (first..first + records).to_stream(scope).concat(again);
        let by_hash = Exchange::new(|number: &u64| number.wrapping_mul(GOLDEN) >> 63);
        let next = numbers.unary::<Numbers, _, _, _>(by_hash, "Step", |_, _| {
            move |input, output| {
                input.for_each(|time, numbers| {
                    numbers.iter_mut().for_each(|number| *number += 1);
                    if time.least().is_some_and(|round| round + 1 < rounds) {
                        output.session(&time).give_container(numbers);
                    } else {
                        summed.set(summed.get() + numbers.iter().sum::<u64>());
                    }
                });
            }
        });
        next.connect_loop(handle);
    });
    let start = Instant::now();
    finish(worker);
    println!("{}\n{}", start.elapsed().as_nanos(), total.get());
}
