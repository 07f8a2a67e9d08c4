"""Small instances of the rules of propagation.

In each, changes arrive at any moment, also while the work list is not empty.
"""

from collections.abc import Iterable, Mapping
from itertools import product

from pointstamp.dataflow.pacts import Pipeline
from pointstamp_checker.protocols.instance import Breach, Instance
from pointstamp_model.machine import Domains, Firing, Machine
from pointstamp_model.state import State
from pointstamp_spec.bag import Bag
from pointstamp_spec.graph import Crossing, Port, Role
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.plan import Edge, Plan, Stage
from pointstamp_spec.pointstamps import Location, Pointstamp
from pointstamp_spec.propagation import APPLY, VARIABLES, counted, frontier, worklist
from pointstamp_spec.rulebook import PROPAGATION, Rulebook
from pointstamp_spec.time import Time

THEOREM = "propagation-gives-the-frontier"

_INGRESS, _EGRESS, _FEEDBACK = Crossing.INGRESS, Crossing.EGRESS, Crossing.FEEDBACK
_LAST_ROUND = 3
_MOST_REASONS = 4


def breach(machine: Machine, before: State, firing: Firing, after: State) -> Breach | None:
    return _wrong_view(before, firing, after) or _wrong_frontier(machine, after)


def _wrong_view(before: State, firing: Firing, after: State) -> Breach | None:
    """The sum is worked out here, so that the rules are not judged by their own count."""
    expected: Bag[Pointstamp] = before.read(counted)
    if firing.rule == APPLY.name:
        (changes,) = firing.arguments
        assert isinstance(changes, Bag)
        expected += changes
    if errors := (after.read(counted) - expected).items():
        point, error = min(errors, key=str)
        return Breach(THEOREM, f"the view differs by {error:+} from the sum of changes at {point}")
    return None


def _wrong_frontier(machine: Machine, after: State) -> Breach | None:
    """With the work list empty, an input port whose frontier is not the declarative one."""
    if after.read(worklist):
        return None
    for port in _input_ports(machine.order.plan):
        found = {time for location, time in after.read(frontier) if location == port}
        expected = machine.order.frontier(after.read(counted), port)
        if found != expected:
            return Breach(
                THEOREM,
                f"the work list is empty, and the frontier at {port} is {_listed(found)}, "
                f"but the counts give {_listed(expected)}",
            )
    return None


def _listed(times: Iterable[Time]) -> str:
    return "{" + ", ".join(sorted(map(str, times))) + "}"


def _input_ports(plan: Plan) -> list[Location]:
    stages = plan.stages.values()
    return [Location(stage.name, "in", port) for stage in stages for port in range(stage.inputs)]


def _plan(depths: Mapping[str, int], *links: tuple[str, str, tuple[Crossing, ...]]) -> Plan:
    """An input stage called "source", and a vertex for each depth."""
    stages = [Stage("source", Role.INPUT, inputs=0)]
    stages += [Stage(name, Role.VERTEX, depth) for name, depth in depths.items()]
    edges = [
        Edge(f"{source}>{target}", Port(source), Port(target), Pipeline(), crossings)
        for source, target, crossings in links
    ]
    return Plan({stage.name: stage for stage in stages}, {edge.name: edge for edge in edges})


def _instance(name: str, graph: str, plan: Plan, counts: Mapping[Pointstamp, range]) -> Instance:
    """Each of the pointstamps has a count in its range, which goes up or down by one at a time."""
    epochs = sorted({point.time.epoch for point in counts})
    points = [
        Pointstamp(port, Time(epoch, counters))
        for port in _input_ports(plan)
        for epoch in epochs
        for counters in product(range(_LAST_ROUND + 1), repeat=plan.stages[port.stage].depth)
    ]
    changes = [Bag([(point, change)]) for point in counts for change in (+1, -1)]
    known = {*points, *counts}

    def machine(rulebook: Rulebook) -> Machine:
        domains: Domains = {Sort.POINTSTAMP: points, Sort.COUNTS: changes}
        return Machine(PROPAGATION.under(rulebook), domains, plan)

    def in_bounds(state: State) -> bool:
        view = state.read(counted)
        # The limit on reasons is for changed rules, under which they could pile up for ever.
        return all(view[point] in allowed for point, allowed in counts.items()) and all(
            point in known and abs(count) <= _MOST_REASONS
            for variable in VARIABLES
            for point, count in state.read(variable).items()
        )

    ranges = "; ".join(f"{span[0]} to {span[-1]} of {point}" for point, span in counts.items())
    bounds = f"{graph}, up to round {_LAST_ROUND}, with counts of {ranges}"
    return Instance(name, bounds, machine, breach, in_bounds)


_SOURCE = Location("source", "out")

INSTANCES = (
    _instance(
        "diamond",
        "two paths that part and meet",
        _plan(
            {"side": 0, "join": 0},
            ("source", "side", ()),
            ("source", "join", ()),
            ("side", "join", ()),
        ),
        {
            Pointstamp(_SOURCE, Time(0)): range(2),
            Pointstamp(Location("side", "in"), Time(0)): range(-1, 3),
            Pointstamp(Location("side", "out"), Time(1)): range(2),
        },
    ),
    _instance(
        "loop",
        "a loop of two vertices",
        _plan(
            {"head": 1, "tail": 1},
            ("source", "head", (_INGRESS,)),
            ("head", "tail", ()),
            ("tail", "head", (_FEEDBACK,)),
        ),
        {
            Pointstamp(_SOURCE, Time(0)): range(2),
            Pointstamp(Location("tail", "in"), Time(0, (0,))): range(-1, 2),
        },
    ),
    _instance(
        "incomparable-times",
        "two epochs in a loop of one vertex, and a vertex after it",
        _plan(
            {"body": 1, "after": 0},
            ("source", "body", (_INGRESS,)),
            ("body", "body", (_FEEDBACK,)),
            ("body", "after", (_EGRESS,)),
        ),
        {
            Pointstamp(_SOURCE, Time(1)): range(2),
            Pointstamp(Location("body", "out"), Time(0, (0,))): range(2),
        },
    ),
    _instance(
        "nested-loops",
        "a loop within a loop, with a vertex in each",
        _plan(
            {"outer": 1, "inner": 2},
            ("source", "outer", (_INGRESS,)),
            ("outer", "inner", (_INGRESS,)),
            ("inner", "inner", (_FEEDBACK,)),
            ("inner", "outer", (_EGRESS, _FEEDBACK)),
        ),
        {
            Pointstamp(_SOURCE, Time(0)): range(2),
            Pointstamp(Location("inner", "in"), Time(0, (0, 1))): range(2),
        },
    ),
)
