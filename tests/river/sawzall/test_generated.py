"""Random programs, each made as text and as Python closures, with tables worked out naively."""

import math
import os
import random
from collections import Counter, defaultdict
from fractions import Fraction

import pytest

from tests.river.sawzall.running import tables

PROGRAMS = int(os.environ.get("POINTSTAMP_EXAMPLES", 16))
HEAD = """
total: table sum[int] of int;
mean: table sum[int] of float;
each: table collection[int] of int;
most: table maximum(2)[int] of int weight int;
least: table minimum(2)[int] of int weight int;
few: table set(2)[int] of int;
heavy: table top(2)[int] of int weight int;
many: table unique(64)[int] of int;
spread: table quantile(4)[int] of int;
words := split(input);
a := int(words[0]); b := int(words[1]);
"""
WEIGHTED = ("most", "least", "heavy")


def naive_top(pairs):
    weights = Counter(value for value, weight in pairs for _ in range(weight))
    return [(v, weights[v], 0) for v in sorted(sorted(weights), key=weights.get, reverse=True)[:2]]


def naive_quantiles(values):
    ranks = [max(1, math.ceil(Fraction(step, 3) * len(values))) for step in range(4)]
    return [(sorted(values)[rank - 1], step / 3, 0.0) for step, rank in enumerate(ranks)]


NAIVE = {
    "total": lambda values: [(sum(values),)],
    "mean": lambda values: [(float(sum(values)),)],
    "each": lambda values: [(value,) for value in values],
    "most": lambda pairs: sorted(pairs, key=lambda pair: pair[::-1])[-2:],
    "least": lambda pairs: sorted(pairs, key=lambda pair: pair[::-1])[:2],
    "few": lambda values: [(value, len(set(values)) <= 2) for value in sorted(set(values))[:2]],
    "heavy": naive_top,
    "many": lambda values: [(len(set(values)),)],
    "spread": naive_quantiles,
}
OPERATORS = {
    "+": lambda x, y: x + y,
    "-": lambda x, y: x - y,
    "/": lambda x, y: int(x / y) if y else None,
    "%": lambda x, y: int(math.fmod(x, y)) if y else None,
}


class StoppedError(Exception):
    pass


def needed(value):
    if value is None:
        raise StoppedError
    return value


def word(state, at):
    words = state["words"]
    is_number = at is not None and 0 <= at < len(words) and words[at] != "x"
    return int(words[at]) if is_number else None


def integer(rng, depth=2):
    """None is undefined."""
    choice = rng.randrange(6 if depth else 2)
    if choice == 0:
        number = rng.randrange(4)
        return str(number), lambda state: number
    if choice == 1:
        name = rng.choice("ab")
        return name, lambda state: state[name]
    (left, x), (right, y) = integer(rng, depth - 1), integer(rng, depth - 1)
    if choice == 2:
        return f"int(words[{left}])", lambda state: word(state, x(state))
    if choice == 3:
        text = f"(def({left}) ? {left} : {right})"
        return text, lambda state: y(state) if x(state) is None else x(state)
    symbol = rng.choice(list(OPERATORS))

    def value(state):
        return None if None in (x(state), y(state)) else OPERATORS[symbol](x(state), y(state))

    return f"({left} {symbol} {right})", value


def block(rng, depth, length=2):
    texts, actions = zip(*(statement(rng, depth) for _ in range(length)), strict=True)
    return f"{{ {' '.join(texts)} }}", lambda state: [action(state) for action in actions]


def statement(rng, depth):
    (first, x), (second, y), (third, z) = integer(rng), integer(rng), integer(rng, 0)
    choice = rng.randrange(7 if depth else 5)
    if choice == 0:
        name = rng.choice("ab")
        return f"{name} = {first};", lambda state: state.update({name: x(state)})
    if choice < 5:
        table = rng.choice(list(NAIVE))

        def emit(state):
            index, value = abs(needed(x(state))) % 2, needed(y(state))
            entry = (value, abs(needed(z(state)))) if table in WEIGHTED else value
            state["emitted"][table, index].append(entry)

        weight = f" weight abs({third})" * (table in WEIGHTED)
        return f"emit {table}[abs({first}) % 2] <- {second}{weight};", emit
    (then, yes), (otherwise, no) = block(rng, depth - 1), block(rng, depth - 1)
    if choice == 5:
        text = f"if ({first} < {second}) {then} else {otherwise}"
        return text, lambda state: (yes if needed(x(state)) < needed(y(state)) else no)(state)
    return f"for (i := 0; i < 2; i++) {then}", lambda state: (yes(state), yes(state))


@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_a_program_gives_what_naive_evaluation_does(seed):
    rng = random.Random(seed)
    text, action = block(rng, depth=2, length=6)
    words = ["-3", "0", "1", "2", "3", "5", "x"]
    lines = [" ".join(rng.choices(words, k=rng.randint(1, 6))) for _ in range(20)]
    emitted, expected = defaultdict(list), defaultdict(list)
    for line in lines:
        state = {"words": line.split(), "emitted": emitted}
        state.update(a=word(state, 0), b=word(state, 1))
        try:
            action(state)
        except StoppedError:
            expected["undefined"].append(line)
    for (table, index), entries in emitted.items():
        for row in NAIVE[table](entries):
            expected[table].append((index, *row))

    optimise = rng.choice(["all", "all", "none"])
    found = tables(
        HEAD + text, lines, rng.randint(1, 3), rng.randint(1, 9), seed, optimise=optimise
    )
    if "undefined" in found:
        found["undefined"] = sorted(record for *_, record in found["undefined"])
    assert found == {name: sorted(rows) for name, rows in expected.items()}
