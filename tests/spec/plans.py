"""Plans built by hand or at random, and a brute-force account of where work can go in them."""

from hypothesis import settings
from hypothesis import strategies as st

from pointstamp_spec.graph import Crossing, Port, Role
from pointstamp_spec.plan import Edge, Plan, Stage
from pointstamp_spec.pointstamps import Location, Pointstamp
from pointstamp_spec.time import Time

INGRESS, EGRESS, FEEDBACK = Crossing.INGRESS, Crossing.EGRESS, Crossing.FEEDBACK

seeded = settings(max_examples=100, derandomize=True, deadline=None)


class ByRemainder:
    """A pact that sends the number n to worker n modulo the number of workers."""

    def route(self, batch, sender, workers):
        parts = [[n for n in batch if n % workers == worker] for worker in range(workers)]
        return [(worker, part) for worker, part in enumerate(parts) if part]

    def copies(self, workers):
        return 1


def edge(source, target, *crossings, out=0, into=0):
    name = f"{source}.{out}>{target}.{into}"
    return Edge(name, Port(source, out), Port(target, into), ByRemainder(), crossings)


def plan_of(stages, edges):
    return Plan({stage.name: stage for stage in stages}, {edge.name: edge for edge in edges})


def times(depth):
    return st.builds(Time, st.integers(0, 2), st.tuples(*[st.integers(0, 2)] * depth))


@st.composite
def plans(draw):
    """Stages in nested and neighbouring loops. Only an edge with a feedback goes backwards."""
    loops = [("a", "a"), ("a",), ("a", "a", "a"), ("a", "b"), ("b",), ()]
    scopes = sorted(draw(st.lists(st.sampled_from(loops), min_size=2, max_size=4)))
    stages = [Stage(f"s{i}", Role.VERTEX, len(scope), 2, 2) for i, scope in enumerate(scopes)]
    indices, ports = st.integers(0, len(scopes) - 1), st.integers(0, 1)
    links = st.lists(st.tuples(indices, indices, ports, ports), min_size=3, max_size=7)
    edges = []
    for source, target, out, into in draw(links):
        here, there = scopes[source], scopes[target]
        level = max(n for n in range(len(here) + 1) if here[:n] == there[:n])
        turn = []
        if level and (target <= source or draw(st.booleans())):
            level, turn = draw(st.integers(1, level)), [FEEDBACK]
        elif target <= source:
            continue
        crossings = [EGRESS] * (len(here) - level) + turn + [INGRESS] * (len(there) - level)
        edges.append(edge(f"s{source}", f"s{target}", *crossings, out=out, into=into))
    return plan_of(stages, edges)


def locations(plan):
    return [
        Location(stage.name, side, port)
        for stage in plan.stages.values()
        for side, ports in [("in", stage.inputs), ("out", stage.outputs)]
        for port in range(ports)
    ]


def pointstamps(plan):
    return st.sampled_from(locations(plan)).flatmap(
        lambda at: times(plan.stages[at.stage].depth).map(lambda time: Pointstamp(at, time))
    )


def no_later(time, other):
    """The order on times, written out apart from `Time`."""
    differing = [(a, b) for a, b in zip(time.counters, other.counters, strict=True) if a != b]
    return time.epoch <= other.epoch and (not differing or differing[0][0] < differing[0][1])


def cross(time, crossings):
    counters = list(time.counters)
    for crossing in crossings:
        if crossing is INGRESS:
            counters.append(0)
        elif crossing is EGRESS:
            counters.pop()
        else:
            counters[-1] += 1
    return Time(time.epoch, tuple(counters))


def reachable(plan, cause):
    """Every pointstamp at which a walk from `cause` arrives, if it takes no edge twice."""
    found = set()

    def walk(location, time, taken):
        found.add(Pointstamp(location, time))
        if location.side == "in":
            for port in range(plan.stages[location.stage].outputs):
                walk(Location(location.stage, "out", port), time, taken)
            return
        for each in plan.edges.values():
            if each.source == (location.stage, location.port) and each.name not in taken:
                target = Location(each.target.node, "in", each.target.number)
                walk(target, cross(time, each.crossings), taken | {each.name})

    walk(*cause, frozenset())
    return found


def leads_to(plan, cause, effect):
    return any(
        location == effect.location and no_later(time, effect.time)
        for location, time in reachable(plan, cause)
    )
