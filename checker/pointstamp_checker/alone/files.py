"""Schedule files of the model alone. One about a flow has the usual keys, and a few more."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from pointstamp import Dataflow
from pointstamp.dataflow.claims import Invariant
from pointstamp_checker.alone import changes, claims
from pointstamp_checker.alone.changes import Change
from pointstamp_checker.alone.deviations import DEVIATIONS, Deviant
from pointstamp_checker.alone.flows import FlowMove, FlowSubject, Latitude
from pointstamp_checker.alone.instances import INSTANCES, InstanceSubject, written_arguments
from pointstamp_checker.alone.judging import judged, judged_outputs
from pointstamp_checker.alone.subject import Finding, Move, Subject
from pointstamp_checker.options import Options, selection
from pointstamp_checker.schedule import Schedule
from pointstamp_checker.storage import schedule_file, schedules
from pointstamp_checker.storage.schedule_file import Saved
from pointstamp_checker.storage.schedules import count, entry
from pointstamp_spec.actions import Action, Start
from pointstamp_spec.refutation import Refutation


class Stored(NamedTuple):
    change: Change
    subject: Subject
    moves: list[Move]
    claim: str
    properties: frozenset[str]
    max_steps: int | None


def refutation_of(finding: Finding, change: Change) -> Refutation:
    def save(path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(schedule_file.layout(encode(finding, change, Options())))

    return Refutation(*finding.breach, finding.steps(), save)


def encode(finding: Finding, change: Change, options: Options) -> dict[str, Any]:
    subject, claim = finding.subject, finding.breach.theorem
    stored: dict[str, Any] = {
        "format": schedule_file.FORMAT,
        "version": schedule_file.VERSION,
        "property": claims.property_of(claim),
        "claim": claim,
        "rules": change.encode(),
        "folder": str(Path.cwd()),
    }
    if isinstance(subject, FlowSubject):
        saved = Saved(subject.scenario, options, None, Schedule(subject.setting, ()), None)
        stored |= schedule_file.encode(saved) | stored
        stored |= {
            "late_starts": subject.latitude.late_starts,
            "probe": subject.latitude.deviations,
        }
    else:
        stored |= {"instance": subject.name, "properties": sorted(options.properties)}
    return stored | {"actions": encode_moves(subject, finding.moves)}


def decode(
    stored: dict[str, Any],
    path: Path,
    rules: Path | None,
    flow: Dataflow | str | None,
    invariants: Sequence[Invariant],
) -> Stored:
    """`rules` and `flow` take the places of the file's own."""
    (claim,) = selection("claim", entry(stored, "claim", str), sorted(claims.ALL))
    properties = selection("property", entry(stored, "properties", list), sorted(claims.ALL))
    max_steps = count(stored, "max_steps", optional=True)
    folders = schedule_file.folders_of(stored, path)
    change = Change.from_file(rules) if rules else changes.decode(stored["rules"], folders)
    subject: Subject
    if name := entry(stored, "instance", str | None):
        known = {each.name: each for instances in INSTANCES.values() for each in instances}
        selection("instance", name, known)
        subject = InstanceSubject(known[name], change.rulebook)
    else:
        scenario = schedule_file.decode_scenario(stored, path, flow, invariants)
        setting = schedules.decode({**stored, "actions": [], "cycle": None}).setting
        latitude = Latitude(late_starts=entry(stored, "late_starts", bool))
        latitude = replace(latitude, crashes=1 if setting.checkpoints else 0)
        outputs = None
        if not entry(stored, "probe", bool):
            outputs, _ = judged_outputs(scenario, change.rulebook, max_steps, judged(properties))
        subject = FlowSubject(scenario, change.rulebook, latitude, setting, outputs)
    moves = decode_moves(subject, entry(stored, "actions", list))
    return Stored(change, subject, moves, claim, properties, max_steps)


def encode_moves(subject: Subject, moves: Sequence[Move]) -> list[dict[str, Any]]:
    if isinstance(subject, FlowSubject):
        return list(map(_encode_move, moves))
    return [{"action": move.rule, "arguments": written_arguments(move)} for move in moves]


def decode_moves(subject: Subject, actions: Sequence[Any]) -> list[Move]:
    moves: list[Move] = []
    for number, action in enumerate(actions, 1):
        try:
            if isinstance(subject, InstanceSubject):
                rule, arguments = entry(action, "action", str), entry(action, "arguments", list)
                moves.append(subject.firing(rule, arguments))
            else:
                assert isinstance(subject, FlowSubject)
                moves.append(_decode_move(action, subject.scenario.workers))
        except ValueError as error:
            raise ValueError(f"step {number}: {error}") from None
    return moves


def _encode_move(move: FlowMove) -> dict[str, Any]:
    match move:
        case Deviant(action, deviation):
            return {"action": "deviate", "deviation": deviation, "step": _encode_move(action)}
        case Start(worker, stage):
            return {"action": "start", "worker": worker, "stage": stage}
    return schedules.encode_move(move)


def _decode_move(stored: Any, workers: int) -> FlowMove:
    if entry(stored, "action", str) != "deviate":
        return _decode_action(stored, workers)
    if (deviation := entry(stored, "deviation", str)) not in DEVIATIONS:
        raise ValueError(f"there is no deviation {deviation!r}; there are: {', '.join(DEVIATIONS)}")
    return Deviant(_decode_action(entry(stored, "step", dict), workers), deviation)


def _decode_action(stored: Any, workers: int) -> Action:
    if entry(stored, "action", str) == "start":
        action: object = Start(entry(stored, "worker", int), entry(stored, "stage", str))
    else:
        action = schedules.decode_move(stored)
    if not isinstance(action, Action):
        raise ValueError(f"the model has no action {stored['action']!r}")
    schedule_file.check_workers(stored, workers)
    return action
