"""Naiad's two microbenchmarks on 2 processes, beside the same on the Rust timely crate.

Barrier: a loop that carries no record, in which each worker waits for the end of each round. Its
yardstick is a round trip of one byte between two Python processes, on a blocking socket pair.

Exchange: 64-bit numbers go round a loop. In each round each goes to the worker of its hash, which
scrambles it, so that about half of them change workers.
"""

import argparse
import json
import os
import shutil
import socket
import statistics
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from time import perf_counter_ns
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from measure import in_turns, process_seconds

import pointstamp as ps

PEER = Path(__file__).parent / "timely"
WORKERS = 2
ROWS_PER_BATCH = 131_072
# A linear congruential step. Merely to add 1 would make a pattern of the workers' turns.
MULTIPLIER, MODULUS = 6_364_136_223_846_793_005, 2**64
PEER_BUFFERS = {"timely": "exchange", "timely, large": "exchange-large"}
MOST_ROUND_TRIPS = 8
MOST_TIMES_SLOWER = 2


class Barrier(ps.Vertex):
    def __init__(self, rounds: int, report: Path) -> None:
        self.rounds, self.report = rounds, report
        self.instants: list[int] = []

    def on_start(self, time: ps.Time) -> None:
        self.notify_at(time)

    def on_notify(self, time: ps.Time) -> None:
        self.instants.append(perf_counter_ns())
        if time.counters[0] < self.rounds:
            self.notify_at(time.next_round())
        elif self.context.worker == 0:
            np.save(self.report, np.diff(self.instants))


def barrier_flow(rounds: int, report: Path) -> ps.Dataflow:
    flow = ps.Dataflow()
    nothing = flow.input("nothing")
    feedback = nothing.loop(max_rounds=rounds).feedback(like=nothing)
    feedback.connect(feedback.stream.apply(partial(Barrier, rounds, report)))
    return flow


class Step(ps.Vertex):
    """Port 0 goes round. Port 1 gets the instants of starting and ending, and the sums."""

    wants_arrow = True

    def __init__(self, rounds: int, records: int) -> None:
        self.rounds, self.records = rounds, records

    def on_start(self, time: ps.Time) -> None:
        self.send_by(1, (perf_counter_ns(), 0), time)
        first = self.context.worker * self.records
        numbers = pa.record_batch({"n": np.arange(first, first + self.records)})
        for start in range(0, self.records, ROWS_PER_BATCH):
            self.send_batch(0, numbers.slice(start, ROWS_PER_BATCH), time)

    def on_batch(self, port: int, batch: pa.RecordBatch, time: ps.Time) -> None:
        numbers = batch.column(0).to_numpy() * MULTIPLIER
        numbers += 1
        if time.counters[0] < self.rounds:
            self.send_batch(0, pa.record_batch({"n": numbers}), time)
        else:
            self.send_by(1, (perf_counter_ns(), int(numbers.sum())), time)


def exchange_flow(rounds: int, records: int) -> ps.Dataflow:
    flow = ps.Dataflow()
    nothing = flow.input("nothing", columns={"n": int}).to_columns()
    step = partial(Step, rounds, records)
    nothing.iterate(lambda n: n.exchange("n").rebatch().apply(step, outputs=2)).output("marks")
    return flow


def our_barrier(rounds: int) -> list[int]:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "rounds.npy"
        ps.run(barrier_flow(rounds, report), {"nothing": []}, workers=WORKERS)
        return np.load(report).tolist()


class Exchanged(NamedTuple):
    nanoseconds: int
    process_nanoseconds: int
    total: int


def our_exchange(rounds: int, records: int) -> Exchanged:
    with tempfile.TemporaryDirectory() as folder:
        nothing, marks = Path(folder) / "nothing.csv", Path(folder) / "marks.jsonl"
        nothing.write_text("n\n")
        flags = [f"--param=rounds={rounds}", f"--param=records={records}", f"--workers={WORKERS}"]
        flags += [f"--input=nothing={nothing}", f"--output=marks={marks}"]
        seconds = process_seconds("-m", "pointstamp", "run", f"{__file__}:exchange_flow", *flags)
        instants, sums = zip(*map(json.loads, marks.read_text().splitlines()), strict=True)
    return Exchanged(max(instants) - min(instants), round(1e9 * seconds), sum(sums))


def round_trips(rounds: int) -> list[int]:
    near, far = socket.socketpair()
    if (child := os.fork()) == 0:
        near.close()
        while byte := far.recv(1):
            far.send(byte)
        os._exit(0)
    instants = []
    with near, far:
        for _ in range(rounds + 1):
            instants.append(perf_counter_ns())
            near.send(b"!")
            near.recv(1)
    os.waitpid(child, 0)
    return np.diff(instants).tolist()


def run_peer(*arguments: object) -> list[list[int]]:
    """The numbers that each of its processes prints."""
    with (
        socket.create_server(("127.0.0.1", 0)) as one,
        socket.create_server(("127.0.0.1", 0)) as two,
    ):
        addresses = ",".join(f"127.0.0.1:{each.getsockname()[1]}" for each in (one, two))
    program = PEER / os.environ.get("CARGO_TARGET_DIR", "target") / "release" / "micro"
    commands = [[program, str(index), addresses, *map(str, arguments)] for index in range(WORKERS)]
    with tempfile.TemporaryFile("w+") as first, tempfile.TemporaryFile("w+") as second:
        files = first, second
        processes = [subprocess.Popen(c, stdout=f) for c, f in zip(commands, files, strict=True)]
        if any(statuses := [process.wait() for process in processes]):
            raise SystemExit(f"the timely peer ended with statuses {statuses}")
        for file in files:
            file.seek(0)
        # Timely says so on standard output if it has to try a connection again.
        return [[int(line) for line in file if line.strip().isdigit()] for file in files]


def peer_barrier(rounds: int) -> list[int]:
    return run_peer("barrier", rounds)[0]


def peer_exchange(mode: str, rounds: int, records: int) -> Exchanged:
    began = perf_counter_ns()
    times, sums = zip(*run_peer(mode, rounds, records), strict=True)
    return Exchanged(max(times), perf_counter_ns() - began, sum(sums))


def expected_sum(count: int, rounds: int) -> int:
    total = count * (count - 1) // 2
    for _ in range(rounds):
        total = (total * MULTIPLIER + count) % MODULUS
    return total


def verdict(measured: float, most: float, unit: str) -> str:
    return f"{measured:.2f} {unit}; the aim of {most} is {'met' if measured <= most else 'MISSED'}"


def compare_barriers(rounds: int, repeats: int, has_peer: bool) -> None:
    cases = {"socket pair": round_trips, "pointstamp": our_barrier}
    cases |= {"timely": peer_barrier} if has_peer else {}
    runs = in_turns({name: partial(case, rounds) for name, case in cases.items()}, repeats)
    yardstick = np.median(runs["socket pair"])
    print(f"{'barrier, µs':<14}{'median':>9}{'99%':>9}{'99.9%':>9}{'round trips':>13}")
    for name, times in runs.items():
        figures = "".join(f"{t / 1000:>9.1f}" for t in np.percentile(times, [50, 99, 99.9]))
        print(f"{name:<14}{figures}{np.median(times) / yardstick:>13.1f}")
    print(verdict(np.median(runs["pointstamp"]) / yardstick, MOST_ROUND_TRIPS, "round trips"))


def compare_exchanges(rounds: int, records: int, repeats: int, has_peer: bool) -> None:
    peers = {name: partial(peer_exchange, mode) for name, mode in PEER_BUFFERS.items() if has_peer}
    cases = {"pointstamp": our_exchange} | peers
    runs = in_turns({name: partial(case, rounds, records) for name, case in cases.items()}, repeats)
    count = WORKERS * records
    print(f"{'exchange':<14}{'seconds':>9}{'M records/s':>13}{'our time / its':>16}{'process':>9}")
    medians = {name: statistics.median(r.nanoseconds for r in each) for name, each in runs.items()}
    ours = medians["pointstamp"]
    for name, results in runs.items():
        if {each.total % MODULUS for each in results} != {expected_sum(count, rounds)}:
            raise SystemExit(f"{name} lost or invented numbers: {results}")
        time = medians[name]
        rate = 1000 * count * rounds / time
        process = statistics.median(each.process_nanoseconds for each in results) / 1e9
        print(f"{name:<14}{time / 1e9:>9.2f}{rate:>13.1f}{ours / time:>16.2f}{process:>9.2f}")
    if peers:
        print(
            verdict(ours / min(map(medians.get, peers)), MOST_TIMES_SLOWER, "times timely's best")
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["barrier", "exchange"])
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--barrier-rounds", type=int, default=20_000)
    parser.add_argument("--exchange-rounds", type=int, default=50)
    parser.add_argument("--records", type=int, default=2_000_000, help="for each worker")
    options = parser.parse_args()
    if has_peer := shutil.which("cargo") is not None:
        subprocess.run(["cargo", "build", "--quiet", "--release"], cwd=PEER, check=True)
    else:
        print("There is no cargo, so timely is left out.")
    if options.only != "exchange":
        compare_barriers(options.barrier_rounds, options.repeats, has_peer)
    if options.only != "barrier":
        compare_exchanges(options.exchange_rounds, options.records, options.repeats, has_peer)


if __name__ == "__main__":
    main()
