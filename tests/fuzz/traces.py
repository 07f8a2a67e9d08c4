"""Cases for traces, which may be another engine's."""

import gzip
import json
from dataclasses import asdict
from functools import cache

from pointstamp_checker.traces import validate
from tests.fuzz.judging import refused
from tests.fuzz.mutation import damaged, edited, shuffled
from tests.fuzz.samples import TRACES


@cache
def _lines():
    return (TRACES / "restarted.jsonl").read_bytes().splitlines(keepends=True)


def _verdict(path, content):
    path.write_bytes(content)
    verdict = validate(path)
    json.dumps(asdict(verdict))
    if not verdict:
        refused(verdict, "line", "unfinished", "cannot be read", "empty")
    return verdict.verdict


def _without_spaces(content):
    return content.replace(b"\xef\xbb\xbf", b"").translate(None, b" \t\r\n\v\f")


def trace_file(chance, folder):
    """With its checksum, no trace that has changed is valid."""
    whole = b"".join(_lines())
    if not chance.randrange(4):
        packed = damaged(chance, gzip.compress(whole, mtime=0))
        verdict = _verdict(folder / "trace.jsonl.gz", packed)
        assert verdict != "valid" or gzip.decompress(packed) == whole
        return verdict
    lines = list(_lines())
    chosen = chance.randrange(len(lines))
    lines[chosen] = damaged(chance, lines[chosen])
    content = b"".join(lines if chance.randrange(3) else shuffled(chance, _lines()))
    verdict = _verdict(folder / "trace.jsonl", content)
    assert verdict != "valid" or _without_spaces(content) == _without_spaces(whole)
    return verdict


def trace_lines(chance, folder):
    """Without its checksum. Only the lines up to soon after the edit are kept, to save time."""
    lines = list(_lines())
    chosen = chance.choice([0, len(lines) - 1, *(chance.randrange(len(lines)) for _ in range(4))])
    value = json.loads(lines[chosen])
    value.pop("checksum", None)
    pool = [*json.loads(chance.choice(lines)).values(), "digest", "move", "resume", "recover"]
    lines[chosen] = edited(chance, value, pool) + b"\n"
    kept = lines[: chosen + chance.choice([1, 30, 30, len(lines)])]
    verdict = _verdict(folder / "trace.jsonl", b"".join(kept))
    assert verdict != "valid" or len(kept) == len(lines)
    return verdict
