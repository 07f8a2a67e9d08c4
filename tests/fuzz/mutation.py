"""Damage to bytes, to lists of parts, and to JSON. Every choice comes from the `chance` given."""

import json
import struct

_LENGTHS = 0, 1, 255, 2**16, 2**31 - 1, 2**31, 2**32 - 1, 2**40, 2**63 - 1, 2**63, 2**64 - 1
_TOKENS = (
    b"\0",
    b"\n",
    b" ",
    b'"',
    b"\\",
    b"-",
    b"9" * 5000,
    b"\xff\xfe",
    b"\xef\xbb\xbf",
    b"[" * 3000,
)
_NUMBERS = 0, 1, 2, 3, -1, -2, 64, 65, 1024, 2**31, 2**63, 2**64, -(2**63), 10**400
_ODD_VALUES = (
    *(None, True, False, 1.0, 0.5, 1e308, float("inf"), float("nan")),
    *("", "1", "²", "\0", "\ud800", "a/b", "x" * 100_000),
    *([], {}, [[]], [None], [0, 0], {"": {}}),
)
_DEPTHS = 2, 50, 400, 5000, *range(900, 1000, 20)
"""What is just shallow enough to be parsed may be too deep for the next step."""


def damaged(chance, content):
    """Bytes after one to three accidents."""
    for _ in range(chance.choice([1, 1, 1, 2, 3])):
        content = _accident(chance, content)
    return content


def _accident(chance, content):
    # Half come near the start, where the headers are.
    at = chance.randint(0, min(len(content), chance.choice([96, len(content)])))
    before, after = content[:at], content[at:]
    other, length = chance.randint(0, len(content)), chance.choice([1, 2, 8, 64, 4096])
    match chance.choice(["cut", "flip", "flip", "drop", "splice", "zeros", "length", "token"]):
        case "cut":
            return before + bytes(len(after) * chance.randint(0, 1))
        case "flip" if after:
            return before + bytes([after[0] ^ 1 << chance.randrange(8)]) + after[1:]
        case "drop":
            return before + after[length:]
        case "splice":
            return before + content[other : other + length] + after
        case "zeros":
            return before + bytes(len(after[:length])) + after[length:]
        case "length":
            number = struct.pack("<Q", chance.choice(_LENGTHS))[: chance.choice([4, 8])]
            return before + number + after[len(number) :]
    return before + chance.choice(_TOKENS) + after


def shuffled(chance, parts):
    """A list in which one part is lost, repeated or out of place."""
    parts = list(parts)
    if parts:
        part = parts.pop(chance.randrange(len(parts)))
        for _ in range(chance.randrange(3)):
            parts.insert(chance.randint(0, len(parts)), part)
    return parts


def edited(chance, value, pool=()):
    """The JSON of a value after one to three edits. `pool` has more values to put in."""
    holder, deep = (
        [json.loads(json.dumps(value))],
        f"deep{chance.choice(_DEPTHS) + chance.randrange(20)}",
    )
    known = [parent[key] for parent, key in _places(holder)]
    for _ in range(chance.choice([1, 1, 1, 2, 3])):
        places = list(_places(holder))
        # Choosing the depth first keeps a long list from taking all the edits.
        parent, key = chance.choice(places if chance.randrange(2) else places[:30])
        choices = [_NUMBERS, _ODD_VALUES, known, known, pool or known, [deep]]
        new = json.loads(json.dumps(chance.choice(chance.choice(choices))))
        _edit(chance, parent, key, new, is_root=parent is holder)
    depth = int(deep.removeprefix("deep"))
    return json.dumps(holder[0]).replace(f'"{deep}"', "[" * depth + "]" * depth).encode()


def _edit(chance, parent, key, new, is_root):
    old = parent[key]
    match chance.choice(["replace", "replace", "remove", "add", "nudge"]), old:
        case "remove", _ if not is_root:
            del parent[key]
        case "add", dict():
            old[new if isinstance(new, str) else "extra"] = chance.choice([1, None, new])
        case "add", list():
            old.insert(chance.randint(0, len(old)), new)
        case "nudge", bool():
            parent[key] = not old
        case "nudge", int():
            parent[key] = old + chance.choice([-1, 1, 2])
        case "nudge", str():
            parent[key] = old[:-1] + chance.choice(["", "0", "z"])
        case "nudge", list():
            parent[key] = shuffled(chance, old)
        case _:
            parent[key] = new


def _places(root):
    """Each container with each of its keys, outermost first."""
    parents = [root]
    for parent in parents:
        for key in list(parent) if isinstance(parent, dict) else range(len(parent)):
            yield parent, key
            if isinstance(parent[key], dict | list):
                parents.append(parent[key])


def pieces(chance, content):
    """The bytes, as a socket might deliver them."""
    ends = sorted(chance.randint(0, len(content)) for _ in range(chance.choice([0, 1, 3, 20])))
    bounds = zip([0, *ends], [*ends, len(content)], strict=True)
    return [content[start:end] for start, end in bounds if start < end]
