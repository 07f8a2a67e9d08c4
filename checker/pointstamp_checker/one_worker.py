"""Comparing a flow's output with what one worker gives.

A forgotten `exchange` is wrong in the same way under every schedule, so no property sees it. Some
flows rightly depend on the number of workers, so a difference is only worth a note.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import replace

from pointstamp_checker.bench import Bench
from pointstamp_checker.choosers import no_preference
from pointstamp_checker.monitors.determinism import compared_outputs
from pointstamp_checker.schedule import Setting
from pointstamp_checker.snapshots import Records, difference, show
from pointstamp_checker.systems.cluster import SimulatedCluster
from pointstamp_spec.properties import DETERMINISM


def notes_on_worker_count(bench: Bench) -> list[str]:
    """At most one note for each output. The run is no schedule of the check, and is not counted."""
    scenario = bench.scenario
    is_compared = DETERMINISM.name in bench.conditions.properties and compared_outputs(scenario)
    if scenario.workers == 1 or bench.baseline is None or not is_compared:
        return []
    conditions = replace(bench.conditions, make_cluster=SimulatedCluster, deadline=math.inf)
    alone = Bench(replace(scenario, workers=1, expected=None), conditions)
    run = alone.run(Setting(), no_preference, lock_step=False)
    if run.breach or alone.baseline is None:
        return [
            f"Note: {scenario.name} ends well on {scenario.workers} workers, but not on one. "
            "Check it with --workers 1 to see why."
        ]

    notes: dict[str, str] = {}
    compared = compared_outputs(alone.scenario)
    for key in sorted({*bench.baseline.results, *alone.baseline.results}):
        output, epoch = key
        many, one = bench.baseline.results.get(key, ()), alone.baseline.results.get(key, ())
        only_many, only_one = difference(many, one)
        if output in compared and output not in notes and (only_many or only_one):
            notes[output] = (
                f"Note: output {output!r} of {scenario.name} depends on the number of workers. "
                f"In epoch {epoch} it has {_show(many, only_many)} on {scenario.workers} workers, "
                f"but {_show(one, only_one)} on one. The likely cause is a missing "
                ".exchange(key) before a vertex that keeps state: each worker's copy of the "
                "vertex sees only that worker's records."
            )
    return list(notes.values())


def _show(records: Iterable[Hashable], differing: Records) -> str:
    """Those that differ come first, since a long list is cut short."""
    return show([*differing, *(Counter(records) - Counter(differing)).elements()])
