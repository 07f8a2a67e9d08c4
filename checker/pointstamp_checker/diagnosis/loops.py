"""A loop that never ends."""

from collections import Counter, defaultdict
from collections.abc import Hashable

from pointstamp.dataflow.flow import blueprint_of
from pointstamp_checker.counterexample import Counterexample
from pointstamp_checker.diagnosis.rerun import Cause
from pointstamp_checker.history import Notified, Sent
from pointstamp_checker.snapshots import show
from pointstamp_checker.userland.places import declaration_of, quoted
from pointstamp_spec.graph import Crossing
from pointstamp_spec.time import Time

LOOP = "endless loop"

_RECENT_STEPS = 200
_FEWEST_ROUNDS = 4
_ADVICE = "If it does end, give it a smaller input or raise --max-steps."

_Rounds = dict[int, list[Hashable]]
"""The records that are sent round from each round."""


def find_endless_loop(found: Counterexample) -> Cause | None:
    recent = [event for step in found.run.steps[-_RECENT_STEPS:] for event in step.events]
    active = [event for event in recent if isinstance(event, Sent | Notified)]
    if not active:
        return None
    flow, plan = found.scenario.flow, found.scenario.plan(found.run.setting.optimise)
    # Of nested loops, the one to blame is the one whose counter has run away.
    latest = max(reversed(active), key=lambda event: max(_parts(event.time)))
    depth = _parts(latest.time).index(max(_parts(latest.time)))
    if _parts(latest.time)[depth] < _FEWEST_ROUNDS:
        return None
    stage = plan.stages[latest.stage]
    operator = stage.operators[0] if stage.operators else stage.name
    notified = [event for event in active if isinstance(event, Notified)]
    if depth:
        loop = blueprint_of(flow).builder.nodes[operator].scope[depth - 1]
        if rounds := _rounds(found, loop, latest.time, depth):
            return Cause(LOOP, _describe(found, loop, latest.time, rounds))
    if not notified or _parts(notified[-1].time)[depth : depth + 1] < (_FEWEST_ROUNDS,):
        return None
    stage_name, time = notified[-1].stage, notified[-1].time
    return Cause(
        LOOP,
        f"{stage_name!r} asks for one notification after another, and had reached {time} after "
        f"{len(found.run.steps):,} steps.{quoted(declaration_of(flow, stage_name))}\n{_ADVICE}",
    )


def _parts(time: Time) -> tuple[int, ...]:
    return time.epoch, *time.counters


def _rounds(found: Counterexample, loop: str, time: Time, depth: int) -> _Rounds:
    nodes, plan = (
        blueprint_of(found.scenario.flow).builder.nodes,
        found.scenario.plan(found.run.setting.optimise),
    )
    feeders = set()
    for edge in plan.edges.values():
        stage = plan.stages[edge.source.node]
        scope = nodes[stage.operators[0] if stage.operators else stage.name].scope
        if Crossing.FEEDBACK in edge.crossings:
            before = edge.crossings[: edge.crossings.index(Crossing.FEEDBACK)]
            level = len(scope) + before.count(Crossing.INGRESS) - before.count(Crossing.EGRESS)
            if level == depth and loop in scope:
                feeders.add(tuple(edge.source))
    rounds: _Rounds = defaultdict(list)
    for event in (event for step in found.run.steps for event in step.events):
        is_fed_back = isinstance(event, Sent) and (event.stage, event.port) in feeders
        if isinstance(event, Sent) and is_fed_back:
            parts = _parts(event.time)
            if parts[:depth] == _parts(time)[:depth]:
                rounds[parts[depth]] += event.records
    return rounds


def _describe(found: Counterexample, loop: str, time: Time, rounds: _Rounds) -> str:
    numbers = sorted(rounds)
    shown = sorted({*numbers[:3], *numbers[-2:]})
    lines = [
        f"The loop {loop!r} does not end. In epoch {time.epoch} it had reached round "
        f"{numbers[-1]:,}, after {len(found.run.steps):,} steps."
        f"{quoted(declaration_of(found.scenario.flow, loop))}",
        "These records go round:",
        *(f"    after round {number:,}: {show(rounds[number])}" for number in shown),
    ]
    return "\n".join([*lines, _repetition(rounds) or _ADVICE])


def _repetition(rounds: _Rounds) -> str | None:
    """The last rounds may be incomplete, so they are left out."""
    first_seen: dict[Hashable, int] = {}
    for number in sorted(rounds)[: len(rounds) // 2]:
        earlier = first_seen.setdefault(frozenset(Counter(rounds[number]).items()), number)
        if earlier != number:
            return f"Round {number:,} sends round the same records as round {earlier:,}."
    return None
