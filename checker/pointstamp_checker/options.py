"""The options of a check."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from pointstamp import InputError
from pointstamp_spec.properties import INVARIANT, LOW_WATERMARK, OF_RIVER, PROPERTIES, Property

PROPERTY_NAMES = tuple(each.name for each in PROPERTIES)
KNOWN_PROPERTIES = (
    *PROPERTY_NAMES,
    LOW_WATERMARK.name,
    INVARIANT.name,
    *(p.name for p in OF_RIVER),
)
"""With those that only some flows have."""
STRATEGY_NAMES = ("random", "hypothesis", "z3", "exhaustive")
MOST_CRASHES = 100
DEFAULT_MEMORY = 4096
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
    goals: frozenset[str] = frozenset()
    in_flight: int = 1
    """The most announcements on one channel in an exhaustive search. With 0, there is no bound."""
    reduction: bool = True
    cores: int | None = None
    memory: int = DEFAULT_MEMORY
    """In megabytes."""

    def __post_init__(self) -> None:
        if not isinstance(self.crashes, int) or not 0 <= self.crashes <= MOST_CRASHES:
            raise InputError(f"crashes must be from 0 to {MOST_CRASHES}, not {self.crashes!r}")
        if not isinstance(self.seed, int | None):
            raise InputError(f"seed must be a whole number, not {self.seed!r}")
        if not isinstance(self.in_flight, int) or self.in_flight < 0:
            raise InputError(f"in_flight must be 0 or more, not {self.in_flight!r}")
        for name in ("schedules", "max_steps", "cores", "memory"):
            count = getattr(self, name)
            if count is not None and not (isinstance(count, int) and count >= 1):
                raise InputError(f"{name} must be a whole number of at least 1, not {count!r}")
        seconds = self.seconds
        if seconds is not None and not (isinstance(seconds, int | float) and seconds > 0):
            raise InputError(f"seconds must be a number above 0, not {seconds!r}")


def is_chosen(special: Property, properties: Collection[str]) -> bool:
    """Of one that only some flows have: by name, or because no property is left out."""
    return special.name in properties or set(PROPERTY_NAMES) <= set(properties)


def judges_watermarks(properties: Collection[str]) -> bool:
    return is_chosen(LOW_WATERMARK, properties)


def selection(kind: str, given: str | Iterable[str] | None, known: Iterable[str]) -> frozenset[str]:
    """The given names, or all that are known if none is given."""
    names = [given] if isinstance(given, str) else list(given or known)
    for name in names:
        if name not in known:
            raise InputError(f"there is no {kind} {name!r}; there are: {', '.join(known)}")
    return frozenset(names)
