"""Small inputs to a range window and `istream`, judged by CQL's definition afresh at each step."""

from collections.abc import Hashable
from itertools import product

from pointstamp_checker.protocols.instance import Breach, Instance
from pointstamp_model.machine import Firing, Machine
from pointstamp_model.state import State
from pointstamp_spec import translation
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.rulebook import TRANSLATION, Rulebook

THEOREM = "range-then-istream-means-what-cql-says"


class Query(Machine):
    """``select istream(*) from stream[range span]``. Each letter of `tuples` is one."""

    def __init__(self, rulebook: Rulebook, span: int, tuples: str) -> None:
        super().__init__(TRANSLATION.under(rulebook), {Sort.RECORD: tuples})
        self.span = span

    def initial(self) -> State:
        return State({(translation.span.name, ()): self.span})


def relation(state: State, instant: int, record: Hashable) -> int:
    """How many copies of a tuple the window holds at an instant, by CQL's definition."""
    instants = range(instant - state.read(translation.span), instant + 1)
    return sum(state.read(translation.stream, each, record) for each in instants)


def breach(machine: Machine, before: State, firing: Firing, after: State) -> Breach | None:
    answered = range(after.read(translation.streamed))
    for instant, record in product(answered, machine.domains[Sort.RECORD]):
        due = max(0, relation(after, instant, record) - relation(after, instant - 1, record))
        given = after.read(translation.inserted, instant, record)
        if given != due:
            message = f"at instant {instant} the output has {given} of {record}, and not {due}"
            return Breach(THEOREM, message)
    return None


def instance(span: int, tuples: str, arrivals: int, instants: int) -> Instance:
    def in_bounds(state: State) -> bool:
        cursors = translation.clock, translation.slid, translation.streamed
        cells = product(range(instants + 1), tuples)
        total: int = sum(state.read(translation.stream, *cell) for cell in cells)
        return total <= arrivals and all(state.read(each) <= instants for each in cursors)

    return Instance(
        f"translation-range-{span}",
        f"a range of {span}, {instants} instants, and {arrivals} arrivals of {' or '.join(tuples)}",
        lambda rulebook: Query(rulebook, span, tuples),
        breach,
        in_bounds,
    )


INSTANCES = (instance(0, "ab", arrivals=2, instants=2), instance(1, "a", arrivals=3, instants=4))
