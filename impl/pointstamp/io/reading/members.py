"""Finds the names of all the members that the objects of a JSON Lines file have."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from pointstamp.io.reading.decoding import OPENING
from pointstamp.io.reading.input_file import LONGEST_LINE, InputFile

_PIECE = 256 << 10
_NAME = re.compile(rb'"((?:[^"\\\n]++|\\.)*+)"[ \t]*:')


def members_in(file: InputFile) -> list[str]:
    """In the order in which they first appear. Lines that cannot be read are left to the reader."""
    members: dict[str, None] = {}
    known: set[bytes] = set()
    for lines in _whole_lines(file):
        # A search is far quicker than parsing, and most pieces have no new name.
        if known.issuperset(_NAME.findall(lines)):
            continue
        for line in lines.split(b"\n"):
            with suppress(ValueError, RecursionError):
                if isinstance(value := json.loads(line), dict):
                    members.update(dict.fromkeys(value))
        known = {json.dumps(name)[1:-1].encode() for name in members}
    return [name for name in members if name == name.encode(errors="replace").decode()]


def _whole_lines(file: InputFile) -> Iterator[bytes]:
    chunks = (chunk for chunk, _ in file.chunks(_PIECE))
    first = next(chunks, b"")
    if not (found := file.decoder(first, is_whole=len(first) < OPENING)):
        return
    decoder, mark = found
    rest = b""
    for chunk in chain([first[mark:]], chunks):
        lines, _, rest = (rest + decoder.decode(chunk, is_last=False)).rpartition(b"\n")
        yield lines
        if len(rest) > LONGEST_LINE:
            return
    yield rest
