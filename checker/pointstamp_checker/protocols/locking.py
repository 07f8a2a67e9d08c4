"""Small Brooklet programs, run with locks and with queues that have room for one item."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from functools import partial
from typing import Any

from pointstamp_checker.protocols.instance import Instance
from pointstamp_checker.protocols.locking_breaches import breach
from pointstamp_model.machine import Domains, Machine
from pointstamp_model.state import Cell, State
from pointstamp_spec import locking
from pointstamp_spec.brooklet_syntax import Operator, Program
from pointstamp_spec.language.terms import Sort, Variable
from pointstamp_spec.lock_classes import lock_classes, required_locks
from pointstamp_spec.rulebook import LOCKING, Rulebook

_CAPACITY = 1
_MOST_FED_BACK = 3


class Threads(Machine):
    """A thread for each operator of a program that has no output queues.

    A firing gives one of the `results` that is for its operator's queues, or else nothing.
    """

    def __init__(
        self,
        rulebook: Rulebook,
        program: Program,
        waiting: Mapping[str, int],
        results: Sequence[tuple[str, ...]],
        feedback: Collection[str] = (),
    ) -> None:
        domains: Domains = {
            Sort.NODE: [each.name for each in program.operators],
            Sort.QUEUE: program.queues,
            Sort.NUMBER: range(len(lock_classes(program))),
            Sort.QUEUES: [(), *results],
        }
        super().__init__(LOCKING.under(rulebook), domains)
        operators = program.operators
        self._first: dict[Variable, Mapping[str, Hashable]] = {
            locking.consumer: {queue: each.name for each in operators for queue in each.inputs},
            locking.outlets: {each.name: each.outputs for each in operators},
            locking.capacity: dict.fromkeys(program.queues, _CAPACITY),
            locking.feedback: dict.fromkeys(feedback, True),
            locking.required: required_locks(program),
            locking.backlog: waiting,
        }

    def initial(self) -> State:
        cells: dict[Cell, Hashable] = {
            (variable.name, (index,)): value
            for variable, values in self._first.items()
            for index, value in values.items()
        }
        return State(cells)


def opaque(name: str, inputs: str, outputs: str = "", uses: str = "") -> Operator:
    """An operator whose function is never called. Its queues and variables are words."""
    variables = tuple(uses.split())
    queues = tuple(inputs.split()), tuple(outputs.split())
    return Operator(name, _unknown, *queues, reads=variables, writes=variables)


def _unknown(*arguments: Any) -> Sequence[Any]:
    raise TypeError("the rules of locking call no function")


def instance(
    name: str,
    bounds: str,
    operators: Sequence[Operator],
    inputs: Mapping[str, int],
    results: Sequence[str],
    feedback: Collection[str] = (),
) -> Instance:
    """`inputs` gives each input queue's length. Each of the `results` has a queue for each item."""
    program = Program(tuple(inputs), (), tuple(operators))
    possible = [tuple(each.split()) for each in results]

    def machine(rulebook: Rulebook) -> Machine:
        return Threads(rulebook, program, inputs, possible, feedback)

    def in_bounds(state: State) -> bool:
        lengths = (state.read(locking.backlog, queue) for queue in program.queues)
        return all(0 <= length <= _MOST_FED_BACK for length in lengths)

    return Instance(name, bounds, machine, partial(breach, program), in_bounds)


INSTANCES = (
    instance(
        "locking-pipeline",
        "o1 feeds o2 through p, which feeds o3 through q; o2 and o3 share w; one input item",
        [opaque("o1", "in", "p", "v"), opaque("o2", "p", "q", "w"), opaque("o3", "q", uses="w")],
        inputs={"in": 1},
        results=["p", "p p", "q", "q q q"],
    ),
    instance(
        "locking-ring",
        "three operators, each of which shares a variable with each other; four input items",
        [
            opaque("o1", "a", uses="u v"),
            opaque("o2", "b", uses="v w"),
            opaque("o3", "c", uses="w u"),
        ],
        inputs={"a": 2, "b": 1, "c": 1},
        results=[],
    ),
    instance(
        "locking-diamond",
        "a split, which shares a variable with the join that it feeds by two paths; one input item",
        [
            opaque("split", "in", "short long", "w"),
            opaque("relay", "long", "on"),
            opaque("join", "short on", uses="w"),
        ],
        inputs={"in": 1},
        results=["short short long", "long long short", "on"],
    ),
    instance(
        "locking-loop",
        f"two operators in a cycle, which share a variable; up to {_MOST_FED_BACK} items fed back",
        [opaque("o1", "in back", "forth", "w"), opaque("o2", "forth", "back", "w")],
        inputs={"in": 1},
        results=["forth", "forth forth", "back", "back back"],
        feedback=["back"],
    ),
)
