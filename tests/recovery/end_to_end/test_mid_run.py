"""A job resumes from inside one long epoch, and from inside a loop."""

import signal
from pathlib import Path

import pytest

import pointstamp as ps
from tests.recovery.end_to_end import flows
from tests.recovery.end_to_end.helpers import (
    FLOWS,
    finish,
    holders,
    lines_of,
    numbers_in,
    run,
    write_numbers,
)
from tests.recovery.processes import is_mid_run, newest


@pytest.mark.slow
@pytest.mark.parametrize(("before", "after"), [("snapshot", "log"), ("log", "snapshot")])
def test_one_long_epoch_goes_on_from_where_it_was_killed(spawn, before, after):
    write_numbers("in.txt", 30_000)
    job = f"{FLOWS}:tallying --input in=in.txt --output out=out.txt --output digits=digits.txt"
    process = spawn(f"{job} --checkpoint-mode {before}")
    process.until(lambda: len(lines_of("out.txt")) > 300 and "digits" in holders())
    process.until(lambda: before == "snapshot" or newest().workers[0].log)
    process.signal_all(signal.SIGKILL)
    process.wait()
    published = len(lines_of("out.txt"))

    figures = finish(f"{job} --checkpoint-mode {after}")
    assert 0 < figures["records_in"] <= 30_000 - published
    assert numbers_in("out.txt") == list(range(30_000))
    assert sorted(lines_of("digits.txt")) == [f"{digit} 3000" for digit in range(10)]


class Collatz(ps.Vertex):
    """Takes each number one step a round. It dies once as it is saved, and once as it is loaded."""

    def __init__(self):
        self.waiting = {}
        self.rounds = 0

    def on_recv(self, port, pair, time):
        self.waiting.setdefault(time, []).append(pair)
        self.notify_at(time)

    def on_notify(self, time):
        self.rounds = flows.braked(time.counters[-1], 0.01)
        with Path("rounds").open("a") as rounds:
            print(self.rounds, file=rounds)
        for first, number in self.waiting.pop(time):
            if number == 1:
                self.send_by(1, (first, self.rounds), time)
            else:
                self.send_by(0, (first, 3 * number + 1 if number % 2 else number // 2), time)

    def checkpoint(self):
        if self.rounds > 30 and flows.is_first_time("died saving"):
            flows.die()
        return super().checkpoint()

    def restore(self, value):
        if flows.is_first_time("died restoring"):
            assert is_mid_run(newest())
            Path(flows.BRAKE).unlink()
            flows.die()
        super().restore(value)


def collatz_steps(number):
    return number > 1 and 1 + collatz_steps(3 * number + 1 if number % 2 else number // 2)


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["snapshot", "log"])
def test_a_loop_survives_a_crash_while_it_is_saved_and_another_during_recovery(mode):
    flow = ps.Dataflow()
    pairs = flow.input("in").map(lambda number: (number, number))
    steps = pairs.iterate(lambda loop: loop.exchange(lambda p: p[1]).apply(Collatz, outputs=2))
    steps.output("out")
    numbers = [*range(1, 60), 837_799]
    result = ps.run(
        flow,
        {"in": [numbers]},
        workers=2,
        checkpoint_dir="checkpoints",
        checkpoint_every=0.01,
        checkpoint_mode=mode,
    )
    assert result.restarts == 2
    assert sorted(result["out"][0]) == [(number, collatz_steps(number)) for number in numbers]
    if mode == "snapshot":  # A log is replayed, with its side effects.
        assert lines_of("rounds").count("0") == 2, "each worker took the first round once"


def test_state_that_cannot_be_pickled_is_named():
    class Careless(ps.Vertex):
        def on_recv(self, port, record, time):
            self.numbers = (number for number in range(record))

    with pytest.raises(ps.JobError, match=r"'subject' cannot be checkpointed.* 'numbers'"):
        run(flows.applying(Careless), {"in": [[3]]})
