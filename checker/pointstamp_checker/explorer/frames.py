"""Frames, which hold all that is known of one moment of a run, and the engines that make them."""

import io
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from typing import Any, Protocol

from pointstamp_checker.explorer.views import DifferenceView, ViolationView
from pointstamp_checker.history import Event
from pointstamp_checker.scenario import Scenario
from pointstamp_checker.schedule import Setting
from pointstamp_checker.typesetting.fired import Fired
from pointstamp_checker.typesetting.values import cut
from pointstamp_model import Model, State, Step
from pointstamp_spec.rulebook import Rulebook

Move = Any
"""A move of the runtime, or of the model alone. It is hashable."""

_LONGEST_PRINTED = 2_000
_LONGEST_EXPLANATION = 4_000


@dataclass(eq=False, repr=False)
class Frame:
    """Once its engine has returned it, it never changes."""

    parent: "Frame | None" = None
    move: Move = None
    number: int = 0
    text: str = ""
    events: Sequence[Event] = ()
    printed: str = ""
    enabled: Sequence[Move] = ()
    disturbances: Sequence[Move] = ()
    forbidden: Collection[Move] = ()
    has_failed: bool = False
    violations: tuple[ViolationView, ...] = ()
    differences: list[DifferenceView] = field(default_factory=list)
    situations: set[str] = field(default_factory=set)
    state: State | None = None
    step: Step | None = None
    fired: Fired | None = None
    without_model: str | None = None
    """Why the model does not follow from here on."""
    memo: Any = None
    """What its engine needs in order to go on."""

    def after(self, move: Move) -> "Frame":
        """The next frame, for an engine to fill in."""
        return Frame(
            self,
            move,
            self.number + 1,
            str(move),
            violations=self.violations,
            without_model=self.without_model,
        )

    def violate(self, name: str, explanation: str) -> None:
        if all(each["property"] != name for each in self.violations):
            explanation = cut(explanation, _LONGEST_EXPLANATION)
            found = ViolationView(property=name, step=self.number, explanation=explanation)
            self.violations += (found,)

    @property
    def violates(self) -> list[str]:
        return [each["property"] for each in self.violations if each["step"] == self.number]

    def run(self) -> list["Frame"]:
        """The frames from the start to this one."""
        frames = [self]
        while frames[-1].parent is not None:
            frames.append(frames[-1].parent)
        return frames[::-1]

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Keeps what the flow prints."""
        heard = io.StringIO()
        try:
            with redirect_stdout(heard), redirect_stderr(heard):
                yield
        finally:
            self.printed = cut(heard.getvalue(), _LONGEST_PRINTED)


class Engine(Protocol):
    """Takes steps from any frame that it has made. A failure is a frame, and no exception."""

    name: str
    scenario: Scenario | None
    setting: Setting
    mutant: str | None
    rulebook: Rulebook
    changed_rules: str | None

    @property
    def model(self) -> Model | None: ...

    def begin(self) -> Frame: ...

    def allows(self, frame: Frame, move: Move) -> bool: ...

    def advance(self, frame: Frame, move: Move) -> Frame: ...

    def variant(self, mutant: str | None, with_checkpoints: bool) -> "Engine": ...

    def encode(self, frame: Frame) -> dict[str, Any]:
        """The schedule file of the run up to a frame."""


def variant_of(engine: Engine) -> Hashable:
    return engine.mutant, bool(engine.setting.checkpoints)
