"""The options of a check."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pointstamp import InputError
from pointstamp_checker.tally import PROPERTY_NAMES

STRATEGY_NAMES = ("random", "hypothesis", "z3")
MOST_CRASHES = 100
DEFAULT_FOLDER = Path(".pointstamp")


@dataclass(frozen=True)
class Options:
    properties: frozenset[str] = frozenset(PROPERTY_NAMES)
    strategies: frozenset[str] = frozenset(STRATEGY_NAMES)
    seed: int | None = None
    schedules: int | None = None
    seconds: float | None = None
    max_steps: int | None = None
    processes: bool = False
    mutant: str | None = None
    folder: Path = DEFAULT_FOLDER
    crashes: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.crashes, int) or not 0 <= self.crashes <= MOST_CRASHES:
            raise InputError(f"crashes must be from 0 to {MOST_CRASHES}, not {self.crashes!r}")
        if not isinstance(self.seed, int | None):
            raise InputError(f"seed must be a whole number, not {self.seed!r}")
        for name, count in (("schedules", self.schedules), ("max_steps", self.max_steps)):
            if count is not None and not (isinstance(count, int) and count >= 1):
                raise InputError(f"{name} must be a whole number of at least 1, not {count!r}")
        seconds = self.seconds
        if seconds is not None and not (isinstance(seconds, int | float) and seconds > 0):
            raise InputError(f"seconds must be a number above 0, not {seconds!r}")


def selection(kind: str, given: str | Iterable[str] | None, known: Iterable[str]) -> frozenset[str]:
    """The given names, or all that are known if none is given."""
    names = [given] if isinstance(given, str) else list(given or known)
    for name in names:
        if name not in known:
            raise InputError(f"there is no {kind} {name!r}; there are: {', '.join(known)}")
    return frozenset(names)
