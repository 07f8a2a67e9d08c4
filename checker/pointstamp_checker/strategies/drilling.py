"""Random drills: what happens to a job in its life, and long use of one part of the runtime."""

from collections.abc import Iterator, Sequence

from pointstamp_checker.bench import Bench
from pointstamp_checker.strategies.trial import Trial

SOURCES: dict[str, str] = {}


def streams(
    benches: Sequence[Bench], is_suite: bool, seed: int
) -> list[tuple[Bench | None, Iterator[Trial], int]]:
    """Each stream of trials, with the bench that it needs and its share of the steps."""
    return []
