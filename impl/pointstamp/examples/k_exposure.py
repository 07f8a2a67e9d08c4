"""When a user first uses a hashtag, how many of their neighbours had used it before?

The user's worker knows the neighbours, and asks about each where that neighbour's own first use of
the hashtag is kept. So a first use costs a question for each neighbour, and a popular hashtag is
spread over all the workers.

Uses are in order of epoch, and then of time. Two that tie do not count for each other.
"""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from operator import add, itemgetter
from typing import Any
from unicodedata import normalize

import pointstamp as ps

Row = tuple[Any, ...]
FIRST_USES, QUESTIONS = 0, 1

EDGES = [[("ann", "bob"), ("bob", "cy")], [("ann", "cy")]]
USES = [[("ann", "#tea", 1), ("bob", "#tea", 2)], [("cy", "#Tea", 3), ("ann", "#tea", 4)]]


class FirstUses(ps.Vertex):
    """By user. Port 0 has ``(user, hashtag, time)``, and port 1 ``(user, neighbour)``."""

    def on_recv(self, port: int, record: Row, time: ps.Time) -> None:
        arrived = self.context.keyed_state("edges" if port else "uses", time)
        arrived.setdefault(record[0], []).append(record[1:])
        self.notify_at(time)

    def on_notify(self, time: ps.Time) -> None:
        neighbours, used = self.context.keyed_state("neighbours"), self.context.keyed_state("used")
        for user, edges in self.context.keyed_state("edges", time).items():
            neighbours.setdefault(user, set()).update(other for (other,) in edges)
        for user, uses in self.context.keyed_state("uses", time).items():
            for hashtag, at in sorted(uses):
                if hashtag in used.setdefault(user, set()):
                    continue
                used[user].add(hashtag)
                when = time.epoch, at
                self.send_by(FIRST_USES, ((hashtag, user), when), time)
                for other in sorted(neighbours.get(user, ())):
                    self.send_by(QUESTIONS, ((hashtag, other), when, user), time)
        self.context.discard_state(time)


class Answers(ps.Vertex):
    """By ``(hashtag, user)``. It sends 0 for each first use, and 1 for each earlier neighbour."""

    def on_recv(self, port: int, record: Row, time: ps.Time) -> None:
        if port == FIRST_USES:
            self.context.keyed_state("first")[record[0]] = record[1]
            self.send_by(0, (record[0], 0), time)
        else:
            self.context.keyed_state("asked", time).setdefault(record[0], []).append(record[1:])
            self.notify_at(time)

    def on_notify(self, time: ps.Time) -> None:
        first = self.context.keyed_state("first")
        for (hashtag, other), questions in self.context.keyed_state("asked", time).items():
            then = first.get((hashtag, other))
            for when, user in questions:
                if then is not None and then < when:
                    self.send_by(0, ((hashtag, user), 1), time)
        self.context.discard_state(time)


def tidy(name: str, row: Row) -> Row:
    """Ids are text. The spaces around one mean nothing, nor does how its accents are encoded."""
    values = tuple(normalize("NFC", v.strip()) if isinstance(v, str) else v for v in row)
    if None in values or "" in values:
        raise ps.InputError(f"input {name!r}: a value is missing in the row {row}")
    return values


def with_bare_hashtag(use: Row) -> Row:
    user, hashtag, at = use
    return user, hashtag and hashtag.strip().removeprefix("#").casefold(), at


def build(directed: bool = False, dates: bool = False) -> ps.Dataflow:
    """With `directed`, src follows dst, and only src is exposed. With `dates`, times are dates."""
    flow = ps.Dataflow()
    edges = flow.input("edges", {"src": str, "dst": str}, sample=EDGES).map(partial(tidy, "edges"))
    if not directed:
        edges = edges.flat_map(lambda edge: [edge, edge[::-1]])

    as_time: Callable[[int], Any] = partial(datetime, 2024, 1) if dates else int
    sample = [[(user, hashtag, as_time(at)) for user, hashtag, at in epoch] for epoch in USES]
    columns = {"user": str, "hashtag": str, "time": datetime if dates else int}
    uses = flow.input("uses", columns, sample=sample).map(with_bare_hashtag)
    uses = uses.map(partial(tidy, "uses"))

    key = itemgetter(0)
    firsts, questions = uses.exchange(key).apply(FirstUses, edges.exchange(key), outputs=2)
    answers = firsts.exchange(key).apply(Answers, questions.exchange(key))
    exposures = answers.reduce_by_key(add).map(lambda pair: (*pair[0], pair[1]))
    exposures.output("exposures", columns=["hashtag", "user", "k"])
    histogram = exposures.map(itemgetter(0, 2)).count().map(lambda pair: (*pair[0], pair[1]))
    histogram.output("histogram", columns=["hashtag", "k", "users"])
    return flow
