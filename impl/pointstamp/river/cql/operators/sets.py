"""The operators whose results have each row at most once."""

from collections.abc import Callable

from pointstamp.river.cql.periods import Bag, Change, Period, add, in_step


def distinct(bag: Bag, period: Period) -> Period:
    changes: list[Change] = []
    for instant, row, copies in period.changes:
        total = add(bag, row, copies)
        if difference := (total > 0) - (total - copies > 0):
            changes.append((instant, row, difference))
    return period.having(changes)


def in_both(is_left: bool, is_right: bool) -> bool:
    return is_left and is_right


def only_left(is_left: bool, is_right: bool) -> bool:
    return is_left and not is_right


def compare(
    keeps: Callable[[bool, bool], bool], bags: tuple[Bag, Bag], left: Period, right: Period
) -> Period:
    """``intersect`` or ``except``. `keeps` is told whether each side has a row."""
    lefts, rights = bags
    changes: list[Change] = []
    for sides in in_step(left, right):
        for bag, side in zip(bags, sides, strict=True):
            for instant, row, copies in side:
                was_kept = keeps(row in lefts, row in rights)
                add(bag, row, copies)
                if difference := keeps(row in lefts, row in rights) - was_kept:
                    changes.append((instant, row, difference))
    return left.having(changes)
