"""How fast the checker takes steps, exhausts a flow and catches mutants, and Spin beside it."""

import json
import statistics
import subprocess
import sys
from collections.abc import Callable
from typing import NamedTuple

from check_command import Checked, check, search_relay
from measure import JOBS
from rich.table import Table
from spin.verifier import Size, missing_programs, verify

SCHEDULES_PER_FLOW = 300
SPIN_SIZES = [Size(1, 1, 0), Size(2, 2, 1), Size(2, 2, 2), Size(2, 2, 0), Size(3, 2, 1)]
PATIENCE = "--seconds", 600

LEAST_STEPS_A_SECOND = 10_000
MOST_SECONDS_TO_EXHAUST = 60
MOST_SECONDS_TO_CATCH = 20
USUAL_SECONDS_TO_CATCH = 2
MOST_SHRUNK_STEPS = 25


class Pace(NamedTuple):
    steps: int
    seconds: float
    cpu_seconds: float

    @property
    def rate(self) -> float:
        return self.steps / self.cpu_seconds

    def cells(self) -> list[str]:
        return [f"{n:,.0f}" for n in (self.steps, self.rate, self.steps / self.seconds)]


def steps_table(seed: int, shrink: int) -> Table:
    schedules = max(SCHEDULES_PER_FLOW // shrink, 1)
    printed = _python(JOBS / "lock_step.py", "--schedules", schedules, "--seed", seed)
    paces = {flow: Pace(**figures) for flow, figures in json.loads(printed).items()}
    by_rate = sorted(paces, key=lambda flow: paces[flow].rate)
    slowest, median = by_rate[0], by_rate[(len(by_rate) - 1) // 2]
    rows = {
        f"lock step, all {len(paces)} flows": Pace(*map(sum, zip(*paces.values(), strict=True))),
        f"lock step, median flow ({median})": paces[median],
        f"lock step, slowest flow ({slowest})": paces[slowest],
    }
    table = Table("on one core", "steps", "a CPU second", "a second", "target", "met")
    for label, pace in rows.items():
        is_met = pace.rate >= LEAST_STEPS_A_SECOND
        table.add_row(label, *pace.cells(), f">= {LEAST_STEPS_A_SECOND:,}", _met(is_met))

    searched = _exhausted("--no-reduction", "--cores", 1, in_flight=0 if shrink == 1 else 1)
    pace = Pace(searched.search["transitions"], searched.seconds, searched.cpu_seconds)
    table.add_section()
    table.add_row("transitions of a search, which remembers steps", *pace.cells())
    return table


def spin_table(seed: int, shrink: int) -> Table | str:
    if missing := missing_programs():
        return f"Skipped the comparison with Spin. To run it, install: {' '.join(missing)}"
    table = Table(
        *("epochs, rounds,\nin flight", "states:\nours, Spin's", "transitions:\nours, Spin's"),
        *("ours, s", "Spin, s", "its verifier\nalone, s", "ours /\nSpin", "ours\nreduced, s"),
    )
    for size in SPIN_SIZES[: max(len(SPIN_SIZES) // shrink, 2)]:
        spin = verify(size)
        ours = _exhausted("--seed", seed, "--no-reduction", "--cores", 1, **size._asdict())
        reduced = _exhausted("--seed", seed, "--cores", 1, **size._asdict())
        if spin.errors:
            raise SystemExit(f"Spin found errors at {size}: {spin.failed_assertions}")
        if spin.counts != ours.counts:
            raise SystemExit(f"the counts differ at {size}: {ours.counts}, Spin {spin.counts}")
        spin_seconds = spin.seconds_to_build + spin.seconds_to_search
        pairs = zip(ours.counts, spin.counts, strict=True)
        table.add_row(
            f"{size.epochs}, {size.rounds}, {size.in_flight or 'any'}",
            *(f"{our_count:,} = {its_count:,}" for our_count, its_count in pairs),
            *(f"{seconds:.2f}" for seconds in (ours.seconds, spin_seconds, spin.seconds_to_search)),
            f"{ours.seconds / spin_seconds:.2f}x",
            f"{reduced.seconds:.2f}",
        )
    return table


def crash_table(seed: int, shrink: int) -> Table:
    epochs = 2 if shrink == 1 else 1
    table = Table(
        f"exhausting relay with a crash, epochs={epochs}",
        *("processes", "states", "transitions", "s", "CPU s", "target", "met"),
    )
    for label, cores in {"on one core": ["--cores", 1], "on all cores": []}.items():
        searched = _exhausted("--seed", seed, "--crashes", 1, *cores, epochs=epochs)
        counts = [f"{count:,}" for count in (searched.search["processes"], *searched.counts)]
        times = f"{searched.seconds:.1f}", f"{searched.cpu_seconds:.1f}"
        is_met = searched.seconds <= MOST_SECONDS_TO_EXHAUST
        table.add_row(label, *counts, *times, f"<= {MOST_SECONDS_TO_EXHAUST} s", _met(is_met))
    return table


def mutants_table(seed: int, shrink: int) -> Table:
    listed = json.loads(_python("-m", "pointstamp", "mutants", "--json"))
    names = [each["name"] for each in listed][::shrink]
    seconds: dict[str, float] = {}
    lengths: dict[str, int] = {}
    for name in names:
        checked = check("--mutant", name, "--seed", seed)
        if violations := checked.report["violations"]:
            seconds[name] = checked.seconds
            lengths[name] = max(violation["steps"] for violation in violations)
        outcome = f"{lengths[name]} steps" if violations else "NOT CAUGHT"
        print(name, f"{checked.seconds:.2f} s,", outcome, file=sys.stderr)

    table = Table(f"{len(names)} mutants, with seed {seed}", "measured", "target", "met")
    missed = [name for name in names if name not in seconds]
    table.add_row("not caught", ", ".join(missed) or "none", "none", _met(not missed))
    if not seconds:
        return table
    quick = sum(each <= USUAL_SECONDS_TO_CATCH for each in seconds.values())
    slowest, longest = max(seconds, key=seconds.__getitem__), max(lengths, key=lengths.__getitem__)
    table.add_row("median time to catch and shrink", f"{statistics.median(seconds.values()):.2f} s")
    table.add_row(
        f"caught within {USUAL_SECONDS_TO_CATCH} s",
        str(quick),
        "most",
        _met(quick > len(names) / 2),
    )
    table.add_row(
        f"worst time ({slowest})",
        f"{seconds[slowest]:.2f} s",
        f"<= {MOST_SECONDS_TO_CATCH} s",
        _met(seconds[slowest] <= MOST_SECONDS_TO_CATCH),
    )
    table.add_row(
        f"longest shrunk schedule ({longest})",
        f"{lengths[longest]} steps",
        f"<= {MOST_SHRUNK_STEPS}",
        _met(lengths[longest] <= MOST_SHRUNK_STEPS),
    )
    return table


PARTS: dict[str, Callable[[int, int], Table | str]] = {
    "checker-steps": steps_table,
    "checker-spin": spin_table,
    "checker-crash": crash_table,
    "checker-mutants": mutants_table,
}


def _exhausted(*arguments: object, **size: int) -> Checked:
    searched = search_relay(*PATIENCE, *arguments, **size)
    if not searched.is_exhausted:
        raise SystemExit(f"relay was not exhausted: {json.dumps(searched.report, indent=2)}")
    return searched


def _python(*arguments: object) -> str:
    return subprocess.check_output([sys.executable, *map(str, arguments)], text=True)


def _met(is_met: bool) -> str:
    return "yes" if is_met else "NO"
