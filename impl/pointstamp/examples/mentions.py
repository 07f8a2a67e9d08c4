"""Streaming with iteration: what is the top hashtag among the people whom a user talks with?

Tweets grow a graph of who mentions whom. The flow keeps its connected components and the most used
hashtag of each, and answers queries about users.

A query is answered as of its epoch, so its epoch decides what it waits for. After sending the
tweets of epoch e, ask `fresh` in epoch e and wait for the loop, or ask `stale` in epoch e - 1,
which is already complete. Each kind has an input of its own, so that neither holds up the other.
"""

import re
from collections.abc import Iterator
from typing import Any
from zlib import crc32

import pointstamp as ps
from pointstamp.examples.incremental_components import least_labels, links_of
from pointstamp.incremental import Collection


def mentions_in(user: str, text: str | None) -> list[tuple[str, str]]:
    if not user:
        raise ps.InputError(f"input 'tweets': the tweet {text!r} has no user")
    return [(user, other) for other in re.findall(r"@(\w+)", text or "")]


def hashtags_in(user: str, text: str | None) -> list[tuple[str, str]]:
    """An empty one is among them, so that a component without hashtags still has an answer."""
    return [(user, tag) for tag in ["", *re.findall(r"#(\w+)", text or "")]]


def seed(user: str) -> tuple[str, str]:
    """Any label will do that is the user's alone. It starts with a rank, and few ranks are low."""
    return user, f"{crc32(user.encode()).bit_length():02} {user}"


def most_used(label: Any, rows: list[tuple[Any, int]]) -> Iterator[tuple[str | None]]:
    """A tie goes to the hashtag that sorts first."""
    uses = {tag: count for (tag, count), _ in rows if tag}
    yield (max(uses, key=uses.__getitem__, default=None),)


def once_per_query(change: tuple[Any, ...]) -> list[tuple[Any, ...]]:
    user, _, hashtag, times_asked = change
    return [(user, hashtag)] * int(times_asked)


flow = ps.Dataflow()
sample = [[("al", "#tea"), ("bo", "#jam")], [("bo", "@al")]]
stream = flow.input("tweets", {"user": str, "text": str}, sample=sample)
tweets = Collection.from_rows(stream, ["user", "text"])

links = links_of(tweets.flat_map(mentions_in, ["src", "dst"]))
seeds = tweets.select("user").distinct().map(seed, ["node", "label"])
# Three operators read the labels by node, and share one index.
labels = least_labels(links, seeds, rank=lambda label: int(label[:2])).arrange("node")
tags = tweets.flat_map(hashtags_in, ["node", "tag"])
uses = labels.join(tags, on="node").group_by("label", "tag").count()
top = uses.group_by("label").reduce(most_used, ["tag"])

for kind, queries in {"fresh": [[], ["al"]], "stale": [["al"]]}.items():
    asked = Collection.from_rows(flow.input(kind, {"user": str}, sample=queries), ["node"])
    answers = asked.lookup(labels, on="node").lookup(top, on="label").changes()
    answers.flat_map(once_per_query).output(f"{kind}-answers", ["user", "hashtag"])
