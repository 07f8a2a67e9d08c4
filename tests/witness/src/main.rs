//! The `timely` crate as a witness. It knows nothing of pointstamp's rules.
//!
//! `witness frontiers` answers each line of standard input, a graph and some changes to its
//! counts. `witness run WORKERS eager|demand` runs a dataflow, and prints timely's logs.

mod dataflow;
mod frontiers;
mod logs;

use std::io::stdin;
use std::process::exit;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["frontiers"] => {
            for line in stdin().lines() {
                let case = serde_json::from_str(&line.expect("a line")).expect("a case");
                println!("{}", serde_json::json!(frontiers::answer(&case)));
            }
        }
        ["run", workers, mode] => dataflow::run(
            workers.parse().expect("a number of workers"),
            mode.parse().expect("a progress mode"),
        ),
        _ => {
            eprintln!("usage: witness frontiers | witness run WORKERS eager|demand");
            exit(2);
        }
    }
}
