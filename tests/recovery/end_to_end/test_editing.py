"""Resuming a program that has been edited, and state that holds the program's own code."""

from pathlib import Path

import pytest

import pointstamp as ps
from tests.recovery.end_to_end import flows
from tests.recovery.end_to_end.helpers import (
    FLOWS,
    command,
    files_in,
    finish,
    holders,
    interrupt,
    lines_of,
    numbers_in,
    start,
    stop,
    write_numbers,
)


def test_operators_keep_their_state_by_name_and_new_ones_start_empty():
    before = ps.Dataflow()
    before.input("in").apply(flows.RunningSum).output("kept")
    with start(before) as job:
        job.input("in").send_epoch([1, 2])
        job.input("in").send(3)
        job.probe("kept").wait(0)
        stop(job)

    after = ps.Dataflow()
    numbers = after.input("in")
    numbers.map(lambda number: 10 * number).apply(flows.RunningSum).output("kept")
    numbers.apply(flows.RunningSum, name="new").output("new")
    with start(after) as job:
        job.input("in").send_epoch([4])
    assert dict(job.wait()) == {"kept": {1: [46]}, "new": {1: [4]}}


def test_state_without_a_place_is_refused_until_the_flag_drops_it():
    write_numbers("in.txt", 20_000)
    arguments = flows.tallying(), {"in": "in.txt"}, {"out": "out.txt", "digits": "digits.txt"}
    interrupt(lambda: "digits" in holders(), *arguments)
    before = files_in(".")
    job = f"{FLOWS}:copying --input in=in.txt --output out=out.txt"
    result = command(job)
    assert result.exit_code == 2
    for text in "'digits'", "output(digits)", "--drop-unmatched-state":
        assert text in result.stderr
    assert files_in(".") == before
    finish(f"{job} --drop-unmatched-state")
    assert numbers_in("out.txt") == list(range(20_000))


def test_a_new_edge_into_an_epoch_that_is_over_is_refused():
    def flow(is_edited):
        flow = ps.Dataflow()
        early, late = flow.input("early"), flow.input("late")
        late.output("late")
        (early.concat(late) if is_edited else early).apply(flows.RunningSum, name="sum").output("s")
        return flow

    with start(flow(is_edited=False)) as job:
        job.input("early").send_epoch([1])
        job.probe("s").wait(0)
        stop(job)
    with pytest.raises(ps.CheckpointError, match="could send 'sum' records at time"):
        start(flow(is_edited=True))


PROGRAM = """
import enum, glob, json, sys
from collections import defaultdict, namedtuple
from dataclasses import dataclass
import pointstamp as ps

class Colour(enum.Enum):
    RED = 1

@dataclass(frozen=True)
class Key:
    colour: Colour
    def describe(self):
        return "VERSION"

Point = namedtuple("Point", "x y")

@dataclass(frozen=True)
class OnlyInRecords:
    name: str

class Keeper(ps.Vertex):
    def __init__(self):
        self.counts = defaultdict(lambda: 0)
        self.makers = []
        self.seen = []

    def on_recv(self, port, record, time):
        if not self.makers:
            seen = self.seen
            self.makers += [lambda: Key(Colour.RED), lambda: Point(len(self.seen) > 0, 2)]
            self.note = lambda record: seen.append(record)
            self.report = lambda time: self.send_by(0, len(self.seen), time)
        self.note(record)
        for key in Key(Colour.RED), Colour.RED, *(make() for make in self.makers):
            self.counts[key] += 1
        self.notify_at(time)

    def on_notify(self, time):
        self.report(time)
        self.send_by(0, list(self.counts.values()), time)
        self.send_by(0, [type(key) in (Key, Colour, Point) for key in self.counts], time)
        self.send_by(0, next(iter(self.counts)).describe(), time)

flow = ps.Dataflow()
records = flow.input("in")
records.apply(Keeper).output("kept")
records.count().output("counts")
records.output("copies")
records.probe("fed")

with ps.start(flow, checkpoint_dir="checkpoints", checkpoint_every=0.03) as job:
    job.input("in").send(OnlyInRecords("a"))
    if sys.argv[1] == "stop":
        while not glob.glob("checkpoints/*keyed"):
            job.probe("fed").wait(0, timeout=0.01)
        job.stop()
result = job.wait()
if sys.argv[1] == "finish":
    assert result["counts"] == {0: [(OnlyInRecords("a"), 2)]}, result["counts"]
    assert result["copies"] == {0: [OnlyInRecords("a")] * 2}
    print(json.dumps(result["kept"][0]))
"""


@pytest.mark.slow
def test_a_scripts_classes_and_lambdas_in_state_are_those_of_the_resumed_script(python):
    for version, act in ("old", "stop"), ("new", "finish"):
        Path("script.py").write_text(PROGRAM.replace("VERSION", version))
        process = python(f"script.py {act}")
        assert process.wait() == 0, process.stderr
    assert process.stdout == '[2, [4, 2, 2], [true, true, true], "new"]\n'


FLOW_FILE = f"""
import enum
from collections import namedtuple
from dataclasses import dataclass
from {FLOWS} import *

Parity = enum.Enum("Parity", ["EVEN", "ODD"], start=0)
Digit = namedtuple("Digit", "value")

@dataclass(frozen=True)
class Key:
    parity: Parity
    digit: Digit

flow = ps.Dataflow()
numbers = flow.input("in").map(braked).map(int)
counts = numbers.map(lambda n: Key(Parity(n % 2), Digit(n % 10))).count(name="keys")
counts.map(lambda p: f"{{p[0].digit.value}} {{p[0].parity.name}} {{p[1]}}").output("out")
"""


def test_keys_of_a_flow_files_classes_move_to_other_workers(spawn):
    write_numbers("in.txt", 20_000)
    Path("flow.py").write_text(FLOW_FILE)
    job = "flow.py --input in=in.txt --output out=out.txt"
    process = spawn(job)
    process.until(lambda: "keys" in holders())
    process.popen.kill()
    process.wait()
    finish(f"{job} --workers 2")
    expected = [f"{digit} {['EVEN', 'ODD'][digit % 2]} 2000" for digit in range(10)]
    assert sorted(lines_of("out.txt")) == expected
