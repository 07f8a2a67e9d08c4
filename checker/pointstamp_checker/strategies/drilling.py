"""Random drills: what happens to a job in its life, and long use of one part of the runtime."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle
from random import Random

from pointstamp import Dataflow
from pointstamp_checker.bench import Bench, Conditions
from pointstamp_checker.choosers import Following
from pointstamp_checker.drills import DRILLS, failures, frontiers, guards, keeper, nodes, scheduling
from pointstamp_checker.drills.life.drill import WORKER_COUNTS
from pointstamp_checker.drills.life.workers import MOST_STEPS, without_checkpoints
from pointstamp_checker.moves import Operation
from pointstamp_checker.options import judges_watermarks
from pointstamp_checker.scenario import Scenario
from pointstamp_checker.schedule import Setting
from pointstamp_checker.snapshots import difference
from pointstamp_checker.strategies.trial import Trial, random_setting
from pointstamp_checker.suite import lasting, timed
from pointstamp_spec.properties import LOW_WATERMARK, RECOVERY_EQUIVALENCE

Stream = tuple[Bench | None, Iterator[Trial], int]

SOURCES = {
    "life": "of jobs that were restarted, rescaled, rebalanced, taken over or edited",
    "drill": "of drills on one part of the runtime",
}

# Each drill of the bundled suite, with its flows and its share of the steps.
BUNDLED: list[tuple[str, Sequence[Callable[[], Dataflow]], int]] = [
    ("moving-life", lasting.MOVABLE, 36),
    ("life", lasting.IMMOVABLE, 24),
    ("uneven-life", [timed.rising], 16),
    ("uneven-life", [lasting.keyed], 36),
    ("vetted-life", [lasting.tangled, lasting.inheriting, lasting.gathered], 16),
    ("editing", [lasting.edited], 32),
    ("store", [keeper.keeper], 20),
    ("state", [keeper.keeper], 24),
    ("frontiers", [frontiers.nested_loops], 6),
    ("reports", [keeper.keeper], 3),
    ("scheduling", [scheduling.busy], 10),
    ("nodes", [nodes.halving], 12),
    ("plans", [keeper.keeper], 3),
    ("rebalancing", [keeper.keeper], 3),
    ("guards", [guards.reckless], 6),
    ("failures", [failures.brittle], 6),
    ("stream", [keeper.keeper], 18),
    ("weak-stream", [keeper.keeper], 12),
    ("lenient-stream", [keeper.keeper], 8),
]
_SHARE_OF_THE_SUITE_LIVES = 16
_SHARE_OF_A_LIFE = 4
_USUAL_LENGTH = 60


def streams(benches: Sequence[Bench], is_suite: bool, seed: int) -> list[Stream]:
    """Each stream of trials, with the bench that it needs and its share of the steps."""
    if not benches:
        return []
    conditions, workers = benches[0].conditions, benches[0].scenario.workers
    found: list[Stream] = []
    for name, builds, share in BUNDLED if is_suite else ():
        if _is_wanted(name, conditions):
            own = [Bench(scenario_of(build, workers), conditions) for build in builds]
            found.append((None, trials(name, own, Random(f"{seed} {name}")), share))
    if _is_wanted("life", conditions) and is_suite:
        # A check has time for only some of them, so each seed takes others first.
        random = Random(f"{seed} suite")
        portable = filter(is_portable, random.sample(benches, len(benches)))
        found.append((None, trials("life", portable, random), _SHARE_OF_THE_SUITE_LIVES))
    elif _is_wanted("life", conditions):
        for number, bench in enumerate(filter(is_portable, benches)):
            found.append(
                (bench, trials("life", [bench], Random(f"{seed} {number}")), _SHARE_OF_A_LIFE)
            )
    return found


def trials(name: str, benches: Iterable[Bench], random: Random) -> Iterator[Trial]:
    """The benches take turns."""
    source = "life" if "launch" in DRILLS[name].operations else "drill"
    for bench in cycle(benches):
        setting = Setting(drill=name)
        if name.endswith("life"):
            setting = random_setting(bench.scenario, random)._replace(drill=name)
        moves = [Operation(each, random.randrange(10_000)) for each in DRILLS[name].draw(random)]
        run = bench.run(setting, Following(moves))
        # An operation does a share of the flow's work, so it costs more in a large one.
        size = max(1, len(bench.baseline.steps) // _USUAL_LENGTH) if bench.baseline else 1
        yield Trial(source, bench, run, effort=DRILLS[name].cost * len(run.steps) * size)


def is_portable(bench: Bench) -> bool:
    """Whether the flow's outputs are the same on any number of workers. If not, it has no drill."""
    if bench.baseline is None:
        return False
    scenario = bench.scenario
    fixed = [name for name, stage in scenario.plan().outputs.items() if not stage.order_dependent]
    runs = []
    for workers in {scenario.workers, *WORKER_COUNTS}:
        try:
            results, steps = without_checkpoints(
                replace(scenario, workers=workers).program(Setting())
            )
        except Exception:
            return False
        if steps > MOST_STEPS // 10:
            return False
        runs.append([(n, e, each) for n in fixed for e, rs in results[n].items() for each in rs])
    return bool(scenario.plan().outputs) and not any(any(difference(runs[0], r)) for r in runs)


def _is_wanted(name: str, conditions: Conditions) -> bool:
    judged = DRILLS[name].judges
    if judged is LOW_WATERMARK:
        return judges_watermarks(conditions.properties)
    needs_crashes = judged is RECOVERY_EQUIVALENCE
    return judged.name in conditions.properties and (conditions.crashes > 0 or not needs_crashes)


def scenario_of(build: Callable[[], Dataflow], workers: int) -> Scenario:
    flow, reference = build(), f"{build.__module__}:{build.__name__}"
    oracle = lasting.running_totals if build.__module__ == lasting.__name__ else None
    scenario = Scenario(build.__name__, flow, {}, workers, reference, oracle=oracle)
    return scenario.with_inputs(flow.samples)
