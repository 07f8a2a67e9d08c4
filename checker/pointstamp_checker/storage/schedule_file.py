"""Saving a counterexample with all that is needed to run it again, and reading it back."""

import hashlib
import json
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from pointstamp import InputError
from pointstamp.loading import load_flow
from pointstamp.runtime.cluster import check_worker_count
from pointstamp_checker.counterexample import Counterexample
from pointstamp_checker.options import Options, selection
from pointstamp_checker.scenario import Scenario, inputs_for, outputs_for
from pointstamp_checker.schedule import Schedule
from pointstamp_checker.sometimes import SITUATIONS
from pointstamp_checker.storage import schedules, values
from pointstamp_checker.storage.references import load_stored
from pointstamp_checker.storage.schedules import count, entry
from pointstamp_checker.tally import PROPERTY_NAMES

FORMAT = "pointstamp-schedule"
VERSION = 1


class Saved(NamedTuple):
    scenario: Scenario
    options: Options
    property: str | None
    """The one that was violated, unless the schedule is a goal's."""
    schedule: Schedule
    baseline: Schedule | None
    goal: str | None = None


def save(found: Counterexample, options: Options) -> Path:
    violated = found.breach.property
    return _write(Saved(found.scenario, options, violated, found.schedule, found.baseline))


def save_goal(scenario: Scenario, schedule: Schedule, options: Options, goal: str) -> Path:
    """Save a schedule that violates nothing, and reaches the situation named `goal`."""
    return _write(Saved(scenario, options, None, schedule, None, goal))


def _write(saved: Saved) -> Path:
    """The file is named for its contents, so it replaces no other."""
    options, text = saved.options, _layout(_encode(saved))
    name = f"{saved.property or saved.goal}-{hashlib.sha256(text.encode()).hexdigest()[:8]}.json"
    try:
        options.folder.mkdir(parents=True, exist_ok=True)
        path = options.folder / name
        path.write_text(text)
    except OSError:
        # A violation must be reported even from a folder that cannot be written.
        path = Path(tempfile.mkdtemp(prefix="pointstamp-")) / name
        path.write_text(text)
    return path


def load(path: Path, flow: str | None = None) -> Saved:
    """`flow` is a reference to use in place of the file's own."""
    try:
        stored = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}") from None
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise InputError(f"{path} is not a schedule file: its 'format' is not {FORMAT!r}")
    if stored.get("version") != VERSION:
        version = stored.get("version")
        raise InputError(f"{path} has version {version!r}; this pointstamp reads version {VERSION}")
    try:
        return _decode(stored, flow)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
        raise InputError(f"{path} cannot be replayed: {error}") from None


def _encode(saved: Saved) -> dict[str, Any]:
    scenario, options = saved.scenario, saved.options
    return {
        "format": FORMAT,
        "version": VERSION,
        "property": saved.property,
        "goal": saved.goal,
        "flow": scenario.reference,
        "folder": str(Path.cwd()),
        "params": _encode_each(scenario.params),
        "inputs": _encode_each(scenario.inputs),
        "expected": _encode_each(scenario.expected or {}),
        "workers": scenario.workers,
        "mutant": options.mutant,
        "properties": sorted(options.properties),
        "processes": options.processes,
        "max_steps": options.max_steps,
        "baseline": saved.baseline and schedules.encode(saved.baseline),
        **schedules.encode(saved.schedule),
    }


def _decode(stored: dict[str, Any], reference: str | None) -> Saved:
    schedule = schedules.decode(stored)
    baseline = entry(stored, "baseline", dict | None)
    options = Options(
        properties=selection("property", entry(stored, "properties", list), PROPERTY_NAMES),
        max_steps=count(stored, "max_steps", optional=True),
        processes=entry(stored, "processes", bool),
        mutant=entry(stored, "mutant", str | None),
    )
    violated, goal = None, entry(stored, "goal", str | None)
    if goal is None:
        (violated,) = selection("property", entry(stored, "property", str), PROPERTY_NAMES)
    else:
        selection("goal", goal, SITUATIONS)
    scenario = _decode_scenario(stored, reference)
    other = schedules.decode(baseline) if baseline else None
    return Saved(scenario, options, violated, schedule, other, goal)


def _decode_scenario(stored: dict[str, Any], reference: str | None) -> Scenario:
    workers = count(stored, "workers")
    check_worker_count(workers)
    params = _decode_each(stored, "params")
    if reference is not None:
        flow = load_flow(reference, params)
    elif reference := entry(stored, "flow", str | None):
        flow = load_stored(reference, params, Path(entry(stored, "folder", str)))
    else:
        raise InputError("the flow that was checked is no module's global; name it with --flow")
    # Records come after the flow, whose file may define their classes.
    inputs = _decode_each(stored, "inputs")
    expected = outputs_for(flow, _decode_each(stored, "expected"))
    return Scenario(reference, flow, inputs_for(flow, inputs), workers, reference, params, expected)


def _encode_each(named: Any) -> dict[str, Any]:
    return {name: values.encode(value) for name, value in named.items()}


def _decode_each(stored: dict[str, Any], key: str) -> dict[str, Any]:
    return {name: values.decode(value) for name, value in entry(stored, key, dict).items()}


def _layout(stored: dict[str, Any]) -> str:
    """One line for each entry, and one for each action."""
    lines = [f"  {json.dumps(k)}: {json.dumps(v)}," for k, v in stored.items() if k != "actions"]
    actions = ",\n".join(f"    {json.dumps(action)}" for action in stored["actions"])
    return "\n".join(["{", *lines, '  "actions": [', actions, "  ]", "}", ""])
