"""The soaked job's input, and what plain Python says that its outputs must be."""

import csv
from collections import Counter, defaultdict

from tests.soak.flow import DELAY, EVERY, GAP, WINDOW

OUTPUTS = "windows", "visits", "digits"


class Sales:
    """A file that grows. Its times are out of order, but never by enough to be late."""

    def __init__(self, path, chance):
        self.path, self.count, self._chance = path, 0, chance
        path.write_text("number,user,at,amount\n")

    def append(self, count):
        numbers = range(self.count, self.count + count)
        self.count += count
        draw = self._chance.randrange
        self._write((n, n // 20 + draw(500), n + draw(DELAY), draw(1, 100_000)) for n in numbers)

    def close_every_window(self):
        """Add a sale from far ahead, whose own window and visit stay open."""
        self._write([(-1, -1, self.count + 10 * (WINDOW + GAP), 0)])

    def _write(self, rows):
        with self.path.open("a") as file:
            csv.writer(file).writerows(rows)


def read_rows(path):
    with path.open() as file:
        return [tuple(map(int, row)) for row in list(csv.reader(file))[1:]]


def expected_rows(path):
    sales = [sale for sale in read_rows(path) if sale[0] >= 0]
    by_user = defaultdict(list)
    for _, user, at, amount in sales:
        by_user[user].append((at, amount))
    return {
        "windows": [row for user, own in by_user.items() for row in _windows(user, own)],
        "visits": [row for user, own in by_user.items() for row in _visits(user, sorted(own))],
        "digits": [(n, int(str(amount)[0])) for n, _, _, amount in sales if n % EVERY == 0],
    }


def _windows(user, sales):
    amounts = defaultdict(list)
    for at, amount in sales:
        amounts[at - at % WINDOW].append(amount)
    return [(user, start, start + WINDOW, len(own), sum(own)) for start, own in amounts.items()]


def _visits(user, sales):
    total = 0
    for (at, amount), following in zip(sales, [*sales[1:], None], strict=True):
        total += amount
        if following is None or following[0] >= at + GAP:
            yield user, at + GAP, total
            total = 0


def check(path, expected):
    found, expected = Counter(read_rows(path)), Counter(expected)
    missing, extra = list(expected - found), list(found - expected)
    assert not missing and not extra, f"{path} lacks {missing[:5]}, and has {extra[:5]} too many"
