"""What all drills have in common."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random
from typing import ClassVar, cast

from pointstamp import PointstampError
from pointstamp_checker.history import Event
from pointstamp_checker.monitors.monitor import BreachError
from pointstamp_checker.moves import Move, Operation
from pointstamp_spec.actions import SUPERVISOR
from pointstamp_spec.program import Program
from pointstamp_spec.properties import Property

FINISH = Operation("finish", 0)
_TOLD_SHOWN = 12


@dataclass(frozen=True, slots=True)
class Told:
    """What an operation turned out to be."""

    worker: ClassVar[int] = SUPERVISOR
    text: str

    def __str__(self) -> str:
        return self.text


class Drill:
    """A system whose moves are whole operations, and which judges each by an oracle of its own.

    An operation is a method, which draws its details from the generator that it is given. Any may
    be taken at any time, so any may be left out, and that is how a drill shrinks.
    """

    judges: ClassVar[Property]
    operations: ClassVar[Mapping[str, float]]
    """Each method's name, and how often it is taken."""
    length: ClassVar[int] = 24
    """How many operations a run has."""
    cost: ClassVar[int] = 1
    """About how many steps in lock step take as long as one operation."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.events: list[Event] = []
        self._is_over = False

    @classmethod
    def draw(cls, random: Random) -> list[str]:
        """A run's operations. Each run has its own mix, in which some are rare or absent."""
        weights = [each * random.choice([0.05, 1, 1, 3]) for each in cls.operations.values()]
        return random.choices(list(cls.operations), weights, k=cls.length)

    def start(self) -> list[Event]:
        return []

    def enabled(self) -> Sequence[Move]:
        return [] if self._is_over else [FINISH]

    def take(self, move: Move) -> list[Event]:
        assert isinstance(move, Operation)
        self._is_over = move.name == FINISH.name
        operation: Callable[[Random], None] = getattr(self, move.name)
        self.events = []
        operation(Random(move.seed))
        return self.events

    def finish(self, random: Random) -> None:
        """The last operation of every run."""

    def tell(self, text: str) -> None:
        self.events.append(cast(Event, Told(text)))

    def require(self, holds: object, fault: str, explanation: str) -> None:
        if not holds:
            raise self.breach(fault, explanation)

    def require_equal(self, found: object, expected: object, what: str) -> None:
        if found != expected:
            raise self.breach(what, f"Wrong {what}: {found!r:.120}, and not {expected!r:.120}.")

    def breach(self, fault: str, explanation: str) -> BreachError:
        """The events of a step that breaches are not kept, so the explanation has them."""
        told = [f"    {event}" for event in self.events if isinstance(event, Told)]
        lines = [explanation, "In the last step:", *told[-_TOLD_SHOWN:]] if told else [explanation]
        return BreachError(self.judges, fault, "\n".join(lines))

    @contextmanager
    def refused(self, kind: type[PointstampError], *causes: object) -> Iterator[None]:
        """What is done within must be refused, by an error that names each of the causes."""
        try:
            yield
        except kind as error:
            self.require_named(error, *causes)
        else:
            named = ", ".join(map(str, causes))
            raise self.breach("not refused", f"No {kind.__name__} came, to say: {named}.")

    def require_named(self, error: object, *causes: object) -> None:
        for cause in causes:
            self.require(
                str(cause) in str(error), "unnamed cause", f"This does not say {cause}: {error}."
            )
        has_gap = "None" in str(error).partition("Traceback")[0] and None not in causes
        self.require(not has_gap, "unnamed cause", f"This has None in place of a name: {error}.")
