"""A callback that reads the clock or a random source, where that changes its state or output."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

from pointstamp_checker.diagnosis.rerun import Call, Cause, Probe, Rerun
from pointstamp_checker.diagnosis.sources import HASH, SHIFTS, Reading, Shift
from pointstamp_checker.snapshots import snapshot
from pointstamp_checker.userland.invariants import brief
from pointstamp_checker.userland.places import quoted
from pointstamp_spec.vertex import Vertex

_CLOCK_ADVICE = "Put the time in the records before they enter the flow."
_RANDOM_ADVICE = (
    "Draw from a generator that is seeded by the record, or from a seeded one that the vertex "
    "keeps in an attribute."
)


class _Kept(NamedTuple):
    stage: str
    what: str
    value: Hashable


class _States(Probe):
    """What a checkpoint would hold after each callback."""

    def __init__(self) -> None:
        self.kept: list[_Kept] = []

    def after(self, call: Call) -> None:
        state: dict[str, Any] = {}
        try:
            saved = call.vertex.checkpoint()
        except Exception:
            saved = None  # A check with crashes reports that.
        if isinstance(saved, dict) and saved.keys() <= Vertex.checkpoint(call.vertex).keys():
            state |= {f"self.{name}": value for name, value in saved.items()}
        else:
            state["its checkpoint"] = saved
        state |= {f"its keyed state {name!r}": t for (name, _), t in call.context.tables.items()}
        self.kept += [_Kept(call.stage.name, what, snapshot(part)) for what, part in state.items()]


def find_impurity(rerun: Rerun) -> Cause | None:
    if not rerun.readings or not rerun.is_repeatable():
        return None
    for shift in SHIFTS:
        for reading in rerun.readings:
            if cause := _effect_on_output(rerun, reading, shift):
                return cause
    # What a factory reads, such as when the vertex was made, is no callback's doing.
    in_callbacks = [reading for reading, stage in rerun.readings.items() if stage]
    if in_callbacks and (states := _states(rerun, {})) == _states(rerun, {}):
        for reading in in_callbacks:
            if cause := _effect_on_state(rerun, reading, states):
                return cause
    return None


def _effect_on_output(rerun: Rerun, reading: Reading, shift: Shift) -> Cause | None:
    titles = "With one draw", "With another"
    if reading.is_clock:
        titles = "With the clock as it is", "With the clock at another time"
    found = rerun.difference(rerun.run(shifts={reading: shift}), titles)
    if found is None:
        return None
    accusation = _accusation(rerun, reading, "what the flow does depends on the value")
    return Cause(_kind(reading), "\n".join([accusation, *found.lines]), found.steps)


def _effect_on_state(rerun: Rerun, reading: Reading, states: list[_Kept]) -> Cause | None:
    for usual, other in zip(states, _states(rerun, {reading: SHIFTS[0]}), strict=False):
        if usual != other:
            accusation = _accusation(rerun, reading, "the value becomes part of its state")
            return Cause(
                _kind(reading),
                f"{accusation} If only a log needs it, keep it out of checkpoints.\n"
                f"In {usual.stage!r}, {usual.what} is {brief(usual.value)} in one run, "
                f"and {brief(other.value)} in another.",
            )
    return None


def _states(rerun: Rerun, shifts: Mapping[Reading, Shift]) -> list[_Kept]:
    probe = _States()
    rerun.run(probe, shifts=shifts)
    return probe.kept


def _kind(reading: Reading) -> str:
    return "the clock" if reading.is_clock else "a random source"


def _accusation(rerun: Rerun, reading: Reading, effect: str) -> str:
    stage = rerun.readings[reading]
    subject = repr(stage) if stage else "The flow"
    if reading.call == HASH:
        return (
            f"{subject} takes the built-in hash() of text, and {effect}.{quoted(reading.place)}\n"
            "That is salted at random in each process. Use the text itself, or zlib.crc32."
        )
    return (
        f"{subject} reads {_kind(reading)} with {reading.call}(), "
        f"and {effect}.{quoted(reading.place)}\n"
        "A rerun, or the replay after a crash, will not get the same. "
        f"{_CLOCK_ADVICE if reading.is_clock else _RANDOM_ADVICE}"
    )
