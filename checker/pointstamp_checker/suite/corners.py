"""Small flows, each made for a kind of fault that dataflow engines are known to have."""

import operator
from typing import Any

import pointstamp as ps

Numbers = ps.Stream[Any]
AGAIN, DONE = 0, 1


class Sum(ps.Vertex):
    """Sends the sum of each time's numbers, from all its ports."""

    def on_recv(self, port: int, record: int, time: ps.Time) -> None:
        sums = self.context.keyed_state("sums", time)
        sums[0] = sums.get(0, 0) + record
        self.notify_at(time)

    def on_notify(self, time: ps.Time) -> None:
        self.send_by(0, self.context.keyed_state("sums", time).get(0, 0), time)
        self.context.discard_state(time)


class EagerSum(Sum):
    """Asks for the earliest time before any record has arrived."""

    def on_start(self, time: ps.Time) -> None:
        if self.context.worker == 0:
            self.notify_at(time)


class SumOfAllRounds(Sum):
    def on_recv(self, port: int, record: int, time: ps.Time) -> None:
        super().on_recv(port, record, time.end_of_loop())


class SumForNextEpoch(Sum):
    """Holds a capability only for the next epoch, so that this one can complete downstream."""

    def on_recv(self, port: int, record: int, time: ps.Time) -> None:
        sums = self.context.keyed_state("sums", time)
        sums[0] = sums.get(0, 0) + record
        self.notify_at(time, capability=time.next_epoch())

    def on_notify(self, time: ps.Time) -> None:
        self.send_by(0, self.context.keyed_state("sums", time)[0], time.next_epoch())
        self.context.discard_state(time)


class RunningSum(Sum):
    """Sends the total of all epochs so far. It keeps the sum of each by key, and their number."""

    def __init__(self) -> None:
        self.epochs = 0

    def on_notify(self, time: ps.Time) -> None:
        earlier = self.context.keyed_state("earlier")
        earlier[self.epochs] = self.context.keyed_state("sums", time)[0]
        self.epochs += 1
        self.send_by(0, sum(earlier.get(n, 0) for n in range(self.epochs)), time)
        self.context.discard_state(time)


def _gathered(numbers: Numbers) -> Numbers:
    return numbers.exchange(lambda number: 0)


def _never(numbers: Numbers) -> Numbers:
    return numbers.filter(lambda number: False)


def early_request() -> ps.Dataflow:
    """A vertex in a loop asks for (0, 0) while the input is still open at epoch 0."""

    def body(numbers: Numbers) -> tuple[Numbers, Numbers]:
        sums = numbers.broadcast().apply(EagerSum)
        return _never(sums), sums

    flow = ps.Dataflow()
    flow.input("numbers", sample=[[1, 2], [3]]).iterate(body).distinct().output("sums")
    return flow


def last_word() -> ps.Dataflow:
    """One worker sends a record and closes, while another has nothing to do."""
    flow = ps.Dataflow()
    numbers = flow.input("numbers", sample=[[1], [2]])
    numbers.exchange(lambda number: number).output("numbers")
    return flow


def equal_keys() -> ps.Dataflow:
    """Equal keys, which need not be of one type, start on different workers and must meet."""
    flow = ps.Dataflow()
    flow.input("keys", sample=[[1, 1.0, None, None], [("a", 2), ("a", 2)]]).distinct().output(
        "keys"
    )
    return flow


def long_epoch() -> ps.Dataflow:
    """An epoch that is larger than the room in flight, summed outside a loop and inside one."""

    def body(numbers: Numbers) -> tuple[Numbers, Numbers]:
        sums = _gathered(numbers).apply(Sum)
        return _never(sums), sums

    flow = ps.Dataflow()
    numbers = flow.input("numbers", sample=[[1, 2, 3, 4, 5]])
    _gathered(numbers).apply(Sum).output("outside")
    numbers.iterate(body).output("inside")
    return flow


def cancelling_changes() -> ps.Dataflow:
    """Changes move down to key 0 and cancel there. The loop must end once they have."""

    def body(changes: Numbers) -> tuple[Numbers, Numbers]:
        net = changes.reduce_by_key(operator.add).filter(lambda change: change[1] != 0)
        return net.flat_map(_move_down), net

    flow = ps.Dataflow()
    flow.input("keys", sample=[[2, 1], [0]]).map(lambda key: (key, 1)).iterate(body).output("net")
    return flow


def _move_down(change: tuple[int, int]) -> list[tuple[int, int]]:
    key, amount = change
    return [(key - 1, amount)] if key else [(0, amount), (0, -amount)]


def drained_loop() -> ps.Dataflow:
    """Numbers count down in a loop, and a vertex sums all that it saw once the loop has drained."""

    def body(numbers: Numbers) -> tuple[Numbers, Numbers]:
        lower = numbers.exchange(lambda n: n).flat_map(lambda n: [n - 1] if n > 1 else [])
        return lower, _gathered(numbers).apply(SumOfAllRounds)

    flow = ps.Dataflow()
    flow.input("numbers", sample=[[3, 1], [2]]).iterate(body).output("sums")
    return flow


def two_ports() -> ps.Dataflow:
    """Two inputs meet at one vertex, one of them an epoch late through a later capability."""
    flow = ps.Dataflow()
    prompt = flow.input("prompt", sample=[[1], [2, 3]])
    late = _gathered(flow.input("late", sample=[[10, 20], [30]])).apply(SumForNextEpoch)
    _gathered(prompt).apply(Sum, _gathered(late)).output("sums")
    return flow


def shared_record() -> ps.Dataflow:
    """A record goes to two branches, and one of them changes it."""
    flow = ps.Dataflow()
    boxes = flow.input("numbers", sample=[[1, 2]]).map(lambda number: [number])
    boxes.map(list.pop).output("taken")
    boxes.map(len).output("sizes")
    return flow


def held_back() -> ps.Dataflow:
    """Two batches of one time reach a combiner, which holds the second until the time is over."""
    flow = ps.Dataflow()
    numbers = flow.input("numbers", sample=[[1, 1, 2], [2]])
    numbers.concat(numbers).count().output("counts")
    return flow


def running_sum() -> ps.Dataflow:
    """State that outlives epochs, in an attribute and by key, which a checkpoint must hold."""
    flow = ps.Dataflow()
    numbers = flow.input("numbers", sample=[[1], [2], [3, 1], [2]])
    _gathered(numbers).apply(RunningSum).output("totals")
    return flow


CORNERS = (
    last_word,
    running_sum,
    equal_keys,
    held_back,
    two_ports,
    long_epoch,
    early_request,
    drained_loop,
    cancelling_changes,
    shared_record,
)
