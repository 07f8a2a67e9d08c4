//! Frontiers by timely's reachability tracker.
//!
//! A tracker has one type of time. So, as in a timely dataflow, each loop has a tracker of its
//! own, in which node 0 stands for the outside, and is a single node in the outer tracker.

use serde::Deserialize;
use timely::order::Product;
use timely::progress::frontier::{Antichain, MutableAntichain};
use timely::progress::operate::Connectivity;
use timely::progress::reachability::{Builder, Tracker};
use timely::progress::{Location, Port, Source, Target, Timestamp};

type Inner = Product<u64, u64>;

#[derive(Deserialize)]
pub struct Case {
    /// The outer scope, and then the loops.
    scopes: Vec<Scope>,
    /// Batches of changes. The frontiers are reported after each.
    batches: Vec<Vec<Change>>,
    /// A scope, a node and an input port, for each frontier to report.
    watched: Vec<(usize, usize, usize)>,
}

#[derive(Deserialize)]
struct Scope {
    nodes: Vec<Node>,
    edges: Vec<((usize, usize), (usize, usize))>,
}

#[derive(Deserialize)]
struct Node {
    inputs: usize,
    outputs: usize,
    /// What it adds to the round: 1 for a feedback.
    #[serde(default)]
    rounds: u64,
    /// The scope that it stands for, if it is a loop.
    scope: Option<usize>,
}

#[derive(Deserialize)]
struct Change {
    scope: usize,
    node: usize,
    is_input: bool,
    port: usize,
    time: Vec<u64>,
    change: i64,
}

struct Loop {
    node: usize,
    tracker: Tracker<Inner>,
    /// For each way out, the epochs at which the work inside could leave.
    leaving: Vec<MutableAntichain<u64>>,
}

struct Trackers {
    outer: Tracker<u64>,
    /// Those of scopes 1, 2 and so on.
    loops: Vec<Loop>,
}

/// After each batch, the times in each watched frontier.
pub fn answer(case: &Case) -> Vec<Vec<Vec<Vec<u64>>>> {
    let mut trackers = Trackers::new(&case.scopes);
    let after = |batch: &Vec<Change>| {
        batch.iter().for_each(|change| trackers.update(change));
        trackers.propagate();
        case.watched.iter().map(|&port| trackers.frontier(port)).collect()
    };
    case.batches.iter().map(after).collect()
}

impl Trackers {
    fn new(scopes: &[Scope]) -> Self {
        let mut loops = Vec::new();
        let (outer, _) = build(&scopes[0], |index, node| {
            let Some(scope) = node.scope else { return each_to_each(node, 0) };
            assert_eq!(scope, loops.len() + 1, "loops are numbered in the order of their nodes");
            let (tracker, through) =
                build(&scopes[scope], |_, node| each_to_each(node, Product::new(0, node.rounds)));
            let leaving = vec![MutableAntichain::new(); node.outputs];
            loops.push(Loop { node: index, tracker, leaving });
            through.into_iter().map(|ways| ways.into_iter().map(without_rounds).collect()).collect()
        });
        Self { outer, loops }
    }

    fn update(&mut self, change: &Change) {
        let port = if change.is_input { Port::Target } else { Port::Source };
        let location = Location { node: change.node, port: port(change.port) };
        match change.time[..] {
            [epoch] => self.outer.update(location, epoch, change.change),
            [epoch, round] => {
                let tracker = &mut self.loops[change.scope - 1].tracker;
                tracker.update(location, Product::new(epoch, round), change.change)
            }
            _ => panic!("a time is at most one loop deep"),
        }
    }

    /// Work inside a loop is a capability outside it, and a frontier outside is one inside.
    fn propagate(&mut self) {
        for each in &mut self.loops {
            each.tracker.propagate_all();
            for (port, changes) in each.tracker.pushed_output().iter_mut().enumerate() {
                let epochs = changes.drain().map(|(time, change)| (time.outer, change));
                for (epoch, change) in each.leaving[port].update_iter(epochs) {
                    self.outer.update_source(Source::new(each.node, port), epoch, change);
                }
            }
        }
        self.outer.propagate_all();
        for ((location, epoch), change) in self.outer.pushed().0.drain() {
            let entered = self.loops.iter_mut().find(|each| each.node == location.node);
            if let (Some(each), Port::Target(port)) = (entered, location.port) {
                each.tracker.update_source(Source::new(0, port), Product::new(epoch, 0), change);
            }
        }
        self.loops.iter_mut().for_each(|each| each.tracker.propagate_all());
    }

    fn frontier(&self, (scope, node, port): (usize, usize, usize)) -> Vec<Vec<u64>> {
        if scope == 0 {
            let times = &self.outer.node_state(node).targets[port].implications;
            return times.frontier().iter().map(|&epoch| vec![epoch]).collect();
        }
        let times = &self.loops[scope - 1].tracker.node_state(node).targets[port].implications;
        times.frontier().iter().map(|time| vec![time.outer, time.inner]).collect()
    }
}

/// A scope's tracker, and the summaries of the paths right through the scope.
fn build<T: Timestamp>(
    scope: &Scope,
    mut connect: impl FnMut(usize, &Node) -> Connectivity<T::Summary>,
) -> (Tracker<T>, Connectivity<T::Summary>) {
    let mut builder = Builder::new();
    let outside = &scope.nodes[0];
    builder.add_node(0, outside.inputs, outside.outputs, vec![Default::default(); outside.inputs]);
    for (index, node) in scope.nodes.iter().enumerate().skip(1) {
        builder.add_node(index, node.inputs, node.outputs, connect(index, node));
    }
    for &(source, target) in &scope.edges {
        builder.add_edge(Source::new(source.0, source.1), Target::new(target.0, target.1));
    }
    assert!(builder.is_acyclic(), "a cycle does not advance time");
    builder.build(None)
}

fn each_to_each<S: Clone + timely::PartialOrder>(node: &Node, summary: S) -> Connectivity<S> {
    let outputs = (0..node.outputs).map(|port| (port, Antichain::from_elem(summary.clone())));
    vec![outputs.collect(); node.inputs]
}

fn without_rounds((port, summaries): (usize, Antichain<Inner>)) -> (usize, Antichain<u64>) {
    (port, summaries.into_iter().map(|summary| summary.outer).collect())
}
