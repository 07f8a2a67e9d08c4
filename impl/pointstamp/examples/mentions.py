"""Streaming with iteration: what is the top hashtag among the people whom a user talks with?

Tweets grow a graph of who mentions whom. The flow keeps its connected components and the most used
hashtag of each, and answers queries about users.

A query is answered as of its epoch, so its epoch decides what it waits for. After sending the
tweets of epoch e, ask `fresh` in epoch e and wait for the loop, or ask `stale` in epoch e - 1,
which is already complete. Each kind has an input of its own, so that neither holds up the other.
"""

import re
from typing import Any
from unicodedata import category, normalize

import pointstamp as ps
from pointstamp.examples.incremental_components import draw_text, least_lots, links_of, rank_of_text
from pointstamp.incremental import Collection

# Many scripts write their vowels as marks, which Python does not count among a word's letters.
_MARKS = "".join(mark for mark in map(chr, range(2**16)) if category(mark).startswith("M"))
# What follows a letter, a slash or an ampersand is part of an address or an HTML entity.
_TOKEN = re.compile(rf"(?<![\w/&])([@#])(\w[\w{_MARKS}]*)")


def folded(name: str) -> str:
    """One spelling for all cases, and for all encodings of accents."""
    return normalize("NFC", name.casefold())


def account(user: str | None) -> str:
    return folded((user or "").strip().removeprefix("@"))


def tokens_in(user: str | None, text: str | None) -> list[tuple[str, str, str]]:
    """An empty hashtag is among them, so that a component without others still has an answer."""
    if not (author := account(user)):
        raise ps.InputError(f"input 'tweets': the tweet {text!r} has no user")
    found = _TOKEN.findall(folded(text or ""))
    return [(author, sign, word) for sign, word in [("#", ""), *found]]


def as_standing(lot: str, tag: str, count: int) -> tuple[str, tuple[int, str]]:
    """The least is the most used hashtag. A tie goes to the one that sorts first."""
    return lot, (-count if tag else 0, tag)


def once_per_query(change: tuple[Any, ...]) -> list[tuple[Any, ...]]:
    user, _, _, (_, hashtag), times_asked = change
    return [(user, hashtag or None)] * int(times_asked)


flow = ps.Dataflow()
sample = [[("al", "#tea"), ("bo", "#jam")], [("bo", "@al")]]
stream = flow.input("tweets", {"user": str, "text": str}, sample=sample)
tweets = Collection.from_rows(stream, ["user", "text"])
tokens = tweets.flat_map(tokens_in, ["node", "sign", "word"])
mentions = tokens.filter(lambda node, sign, word: sign == "@")
tags = tokens.filter(lambda node, sign, word: sign == "#").select("node", {"tag": "word"})

links = links_of(mentions.select({"src": "node", "dst": "word"}))
lots = tags.select("node").distinct().map(draw_text, ["node", "lot"])
# Three operators read the members by node, and share one index.
members = least_lots(links, lots, rank_of_text).arrange("node")
uses = members.join(tags, on="node").group_by("lot", "tag").count()
top = uses.map(as_standing, ["lot", "standing"]).group_by("lot").min("standing", buckets=256)

for kind, queries in {"fresh": [[], ["al"]], "stale": [["al"]]}.items():
    users = Collection.from_rows(flow.input(kind, {"user": str}, sample=queries), ["user"])
    asked = users.map(lambda user: (user, account(user)), ["user", "node"])
    answers = asked.lookup(members, on="node").lookup(top, on="lot").changes()
    answers.flat_map(once_per_query).output(f"{kind}-answers", ["user", "hashtag"])
