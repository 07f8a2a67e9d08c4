"""The smallest flows on which a changed rule can show what it does. Schedule files name them."""

import pointstamp as ps
from pointstamp.loading import load_flow
from pointstamp_checker.alone.flows import FlowSubject, Latitude
from pointstamp_checker.scenario import Scenario
from pointstamp_spec.rulebook import Rulebook

Numbers = ps.Stream[int]


class Sum(ps.Vertex):
    def __init__(self) -> None:
        self.sums: dict[ps.Time, int] = {}

    def on_recv(self, port: int, record: int, time: ps.Time) -> None:
        self.sums[time] = self.sums.get(time, 0) + record
        self.notify_at(time)

    def on_notify(self, time: ps.Time) -> None:
        if time in self.sums:
            self.send_by(0, self.sums.pop(time), time)


class Greeter(ps.Vertex):
    """Sends 0 when it starts, and passes records on. Its notifications hold no capability."""

    def on_start(self, time: ps.Time) -> None:
        self.send_by(0, 0, time)

    def on_recv(self, port: int, record: int, time: ps.Time) -> None:
        self.send_by(0, record, time)
        self.notify_at(time, capability=None)

    def on_notify(self, time: ps.Time) -> None:
        pass


class Countdown(ps.Vertex):
    """Once a round is over, sends each number that it saw round again, less one."""

    def __init__(self) -> None:
        self.seen: list[tuple[ps.Time, int]] = []

    def on_start(self, time: ps.Time) -> None:
        pass

    def on_recv(self, port: int, record: int, time: ps.Time) -> None:
        self.seen.append((time, record))
        self.notify_at(time)

    def on_notify(self, time: ps.Time) -> None:
        for number in [number for at, number in self.seen if at == time]:
            self.seen.remove((time, number))
            self.send_by(0 if number else 1, max(number - 1, 0), time)


def _on_worker(numbers: Numbers, worker: int) -> Numbers:
    return numbers.exchange(lambda number: worker)


def relay() -> ps.Dataflow:
    """Worker 0 sends a number to worker 1 in each of two epochs."""
    flow = ps.Dataflow()
    _on_worker(flow.input("numbers", sample=[[1], [2]]), 1).output("numbers")
    return flow


def total() -> ps.Dataflow:
    """Worker 0 sums each epoch's numbers, and sends the sum to worker 1."""
    flow = ps.Dataflow()
    numbers = flow.input("numbers", sample=[[1, 2], [3]])
    _on_worker(_on_worker(numbers, 0).apply(Sum, name="sum"), 1).output("sums")
    return flow


def greeting() -> ps.Dataflow:
    """A vertex that starts, downstream of one that holds capabilities."""
    flow = ps.Dataflow()
    sums = flow.input("numbers", sample=[[1]]).apply(Sum, name="sum")
    _on_worker(sums.apply(Greeter, name="greeter"), 1).output("numbers")
    return flow


def passing() -> ps.Dataflow:
    """A vertex passes on two numbers from worker 0 to worker 1."""
    flow = ps.Dataflow()
    numbers = flow.input("numbers", sample=[[1], [2]])
    _on_worker(numbers.apply(Greeter, name="greeter"), 1).output("numbers")
    return flow


def countdown() -> ps.Dataflow:
    """A number goes round a loop, from one worker to the other."""

    def body(numbers: Numbers) -> tuple[Numbers, Numbers]:
        again, done = numbers.exchange(lambda n: n).apply(Countdown, outputs=2, name="countdown")
        return again, done

    flow = ps.Dataflow()
    flow.input("numbers", sample=[[1], [0]]).iterate(body).output("zeros")
    return flow


_PROBES = [
    # A flow, its workers, and the most crashes.
    (total, 1, 0),
    (total, 2, 0),
    (relay, 2, 1),
    (greeting, 1, 0),
    (countdown, 1, 0),
    (countdown, 2, 0),
    (total, 1, 1),
    (total, 2, 2),
    (passing, 2, 1),
    (countdown, 2, 1),
    (total, 3, 1),
]


def probes(rulebook: Rulebook, most_crashes: int = 2) -> list[FlowSubject]:
    """The simplest come first."""
    subjects = []
    for build, workers, crashes in dict.fromkeys(
        (build, workers, min(crashes, most_crashes)) for build, workers, crashes in _PROBES
    ):
        reference = f"{__name__}:{build.__name__}"
        flow = load_flow(reference)
        scenario = Scenario(build.__name__, flow, flow.samples, workers, reference)
        latitude = Latitude(crashes, in_flight=2, deviations=True, late_starts=True)
        subjects.append(FlowSubject(scenario, rulebook, latitude))
    return subjects
