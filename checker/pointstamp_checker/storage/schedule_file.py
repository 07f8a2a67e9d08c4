"""Saving a counterexample with all that is needed to run it again, and reading it back."""

import hashlib
import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from pointstamp import Dataflow, InputError
from pointstamp.dataflow.claims import Invariant
from pointstamp.loading import load_flow
from pointstamp.runtime.cluster import check_worker_count
from pointstamp.support.stored import clipped
from pointstamp_checker.alone.claims import ALL as CLAIMS
from pointstamp_checker.counterexample import Counterexample
from pointstamp_checker.moves import Move
from pointstamp_checker.options import KNOWN_PROPERTIES, Options, selection
from pointstamp_checker.scenario import Outputs, Scenario, declared_outputs, users_scenario
from pointstamp_checker.schedule import Schedule
from pointstamp_checker.snapshots import snapshot
from pointstamp_checker.sometimes import SITUATIONS
from pointstamp_checker.storage import claims, schedules, values
from pointstamp_checker.storage.references import find_reference, load_stored
from pointstamp_checker.storage.schedules import count, entry
from pointstamp_spec.actions import SUPERVISOR

FORMAT = "pointstamp-schedule"
VERSION = 1

_KEYS = (
    *("format", "version", "property", "goal", "flow", "folder", "params", "inputs", "expected"),
    *("invariants", "workers", "mutant", "properties", "processes", "max_steps", "baseline"),
    *schedules.KEYS,
    *("claim", "rules", "instance", "late_starts", "probe"),  # These are the model's alone.
)


class Saved(NamedTuple):
    scenario: Scenario
    options: Options
    property: str | None
    """The one that was violated, unless the schedule is a goal's, or was only explored."""
    schedule: Schedule
    baseline: Schedule | None
    goal: str | None = None


class BadStepError(InputError):
    """A step of a schedule is malformed."""

    def __init__(self, message: str, fitting: Saved) -> None:
        super().__init__(message)
        self.fitting = fitting
        """The same file, with only the steps before that one."""


def save(found: Counterexample, options: Options) -> Path:
    violated = found.breach.property
    return _write(Saved(found.scenario, options, violated, found.schedule, found.baseline))


def save_goal(scenario: Scenario, schedule: Schedule, options: Options, goal: str) -> Path:
    """Save a schedule that violates nothing, and reaches the situation named `goal`."""
    return _write(Saved(scenario, options, None, schedule, None, goal))


def _write(saved: Saved) -> Path:
    return write(encode(saved), saved.options.folder)


def write(stored: dict[str, Any], folder: Path) -> Path:
    """The file is named for its contents, so it replaces no other."""
    text = layout(stored)
    digest = hashlib.sha256(text.encode()).hexdigest()[:8]
    name = f"{stored['property'] or stored['goal']}-{digest}.json"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / name
        path.write_text(text)
    except OSError:
        # A violation must be reported even from a folder that cannot be written.
        path = Path(tempfile.mkdtemp(prefix="pointstamp-")) / name
        path.write_text(text)
    return path


def load(
    path: Path, flow: Dataflow | str | None = None, invariants: Sequence[Invariant] = ()
) -> Saved:
    """`flow` takes the place of the file's own. A rules file that it names is not run."""
    stored = read(path)
    if stored.get("instance"):
        raise InputError(f"{path} is about no flow, but about {stored['instance']!r:.60}")
    with blaming(path):
        return _decode(stored, decode_scenario(stored, path, flow, invariants))


def read(path: Path) -> dict[str, Any]:
    try:
        stored = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}") from None
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise InputError(f"{path} is not a schedule file: its 'format' is not {FORMAT!r}")
    if type(version := stored.get("version")) is not int or version != VERSION:
        raise InputError(
            f"{path} has version {version!r:.60}; this pointstamp reads version {VERSION}"
        )
    with blaming(path):
        schedules.refuse_unknown_keys(stored, _KEYS)
    return stored


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Whatever goes wrong in decoding a file is an error in that file."""
    try:
        yield
    except BadStepError as error:
        raise BadStepError(f"{path}: {error}", error.fitting) from None
    except InputError as error:
        raise InputError(f"{path}: {clipped(error, 3000)}") from None
    except RecursionError:
        raise InputError(f"{path} cannot be replayed: it is nested too deeply") from None
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, OSError) as error:
        raise InputError(f"{path} cannot be replayed: {clipped(error, 1000)}") from None


def encode(saved: Saved) -> dict[str, Any]:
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
        "expected": _encode_each(_undeclared(scenario)),
        "invariants": claims.encode(scenario),
        "workers": scenario.workers,
        "mutant": options.mutant,
        "properties": sorted(options.properties),
        "processes": options.processes,
        "max_steps": options.max_steps,
        "baseline": saved.baseline and schedules.encode(saved.baseline),
        **schedules.encode(saved.schedule),
    }


def _decode(stored: dict[str, Any], scenario: Scenario) -> Saved:
    known = sorted(CLAIMS) if stored.get("rules") else KNOWN_PROPERTIES
    options = Options(
        properties=selection("property", entry(stored, "properties", list), known),
        max_steps=count(stored, "max_steps", optional=True),
        processes=entry(stored, "processes", bool),
        mutant=entry(stored, "mutant", str | None),
    )
    violated, goal = None, entry(stored, "goal", str | None)
    if goal is not None:
        selection("goal", goal, SITUATIONS)
    elif stored.get("property", "") is not None:
        (violated,) = selection("property", entry(stored, "property", str), known)
    schedule = _decode_schedule(stored, scenario, options, "")
    other = None
    if baseline := entry(stored, "baseline", dict | None):
        schedules.refuse_unknown_keys(baseline, schedules.KEYS)
        other = _decode_schedule(baseline, scenario, options, "in 'baseline', ")
    return Saved(scenario, options, violated, schedule, other, goal)


def _decode_schedule(stored: Any, scenario: Scenario, options: Options, where: str) -> Schedule:
    """Takes the steps one at a time, so that an error comes with those before it."""
    setting = schedules.decode({**stored, "actions": [], "cycle": None}).setting
    moves: list[Move] = []
    for number, action in enumerate(entry(stored, "actions", list), 1):
        try:
            moves += schedules.decode({**stored, "actions": [action], "cycle": None}).moves
            check_workers(action, scenario.workers)
        except ValueError as error:
            fitting = Saved(
                scenario, options, None, Schedule(setting, (*moves[: number - 1],)), None
            )
            problem = str(error).removeprefix("step 1: ")
            raise BadStepError(f"{where}step {number}: {problem}", fitting) from None
    return schedules.decode(stored)


def check_workers(action: dict[str, Any], workers: int) -> None:
    least = SUPERVISOR if action["action"] == "crash" else 0
    for key in ("worker", "sender"):
        index = action.get(key, 0)
        if type(index) is not int or not least <= index < workers:
            raise ValueError(f"{key!r} cannot be {index!r:.60}: 'workers' is {workers}")


def decode_scenario(
    stored: dict[str, Any], path: Path, flow: Dataflow | str | None, given: Sequence[Invariant]
) -> Scenario:
    workers = count(stored, "workers")
    check_worker_count(workers)
    params = _decode_each(stored, "params")
    folders = folders_of(stored, path)
    reference: str | None
    if isinstance(flow, Dataflow):
        reference = find_reference(flow)
    elif flow is not None:
        reference, flow = flow, load_flow(flow, params)
    elif reference := entry(stored, "flow", str | None):
        flow = load_stored(reference, params, folders)
    else:
        raise InputError(
            "the flow that was checked is no module's global; name it with --flow, or give it to "
            "replay() from Python"
        )
    # Records come after the flow, whose file may define their classes.
    inputs, expected = _decode_each(stored, "inputs"), _decode_each(stored, "expected")
    invariants = claims.decode(entry(stored, "invariants", list | None) or [], flow, given, folders)
    return users_scenario(flow, workers, reference, params, inputs, expected, invariants)


def folders_of(stored: dict[str, Any], path: Path) -> list[Path]:
    """Where the code that a file names is looked for."""
    # A file that is kept with a project's tests is below the folder in which it was checked.
    return [Path.cwd(), *path.resolve().parents, Path(entry(stored, "folder", str))]


def _undeclared(scenario: Scenario) -> Outputs:
    """What the flow itself expects is not stored, so that a replay sees a correction to it."""
    expected = scenario.expected or {}
    declared = declared_outputs(scenario.flow, scenario.inputs) if expected else {}
    return {
        name: epochs
        for name, epochs in expected.items()
        if snapshot(epochs) != snapshot(declared.get(name))
    }


def _encode_each(named: Any) -> dict[str, Any]:
    return {name: values.encode(value) for name, value in named.items()}


def _decode_each(stored: dict[str, Any], key: str) -> dict[str, Any]:
    return {name: values.decode(value) for name, value in entry(stored, key, dict).items()}


def layout(stored: dict[str, Any]) -> str:
    """One line for each entry, and one for each action."""
    lines = [f"  {json.dumps(k)}: {json.dumps(v)}," for k, v in stored.items() if k != "actions"]
    actions = ",\n".join(f"    {json.dumps(action)}" for action in stored["actions"])
    return "\n".join(["{", *lines, '  "actions": [', actions, "  ]", "}", ""])
