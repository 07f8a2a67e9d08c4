//! Timely's own logs, one JSON object to a line.

use std::time::Duration;

use serde_json::{json, Value};
use timely::logging::{TimelyEventBuilder, TimelyProgressEventBuilder};
use timely::worker::Worker;

use crate::dataflow::Time;

/// Print a worker's events, and the progress messages of its scopes that have rounds.
pub fn print_logs(worker: &Worker) {
    let index = worker.index();
    let mut register = worker.log_register().expect("a worker that logs");
    register.insert::<TimelyEventBuilder, _>("timely", move |_, events| {
        for (elapsed, event) in events.iter().flatten() {
            print(index, elapsed, json!(event));
        }
    });
    let name = format!("timely/progress/{}", std::any::type_name::<Time>());
    register.insert::<TimelyProgressEventBuilder<Time>, _>(&name, move |_, events| {
        for (elapsed, event) in events.iter().flatten() {
            let progress = json!({
                "is_send": event.is_send,
                "source": event.source,
                "messages": event.messages,
                "internal": event.internal,
            });
            print(index, elapsed, json!({ "Progress": progress }));
        }
    });
}

fn print(worker: usize, elapsed: &Duration, event: Value) {
    println!("{}", json!({"worker": worker, "nanoseconds": elapsed.as_nanos(), "event": event}));
}
