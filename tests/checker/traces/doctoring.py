"""Traces as lists of dictionaries, to be changed and judged."""

import json
from collections import Counter
from pathlib import Path

from pointstamp_checker.traces.interleaving import validate_lines

RECORDED = Path(__file__).parent / "version_1" / "restarted.jsonl"
"""A real job's: two workers, a loop, checkpoints, and a worker that is killed. Never rewrite it."""


def load(path):
    """Without its checksum, so that only the rules can tell that it has been changed."""
    trace = list(map(json.loads, Path(path).read_text().splitlines()))
    trace[-1].pop("checksum", None)
    return trace


def judge(trace, **options):
    return validate_lines([f"{json.dumps(line)}\n".encode() for line in trace], **options)


def indices(trace, **fields):
    return [index for index, line in enumerate(trace) if fields.items() <= line.items()]


def renumbered(trace):
    """As an engine would have written it, had it really taken those steps."""
    header, *steps, end = trace
    seqs, numbered = Counter(), []
    for step in steps:
        numbered.append({**step, "seq": seqs[step["worker"]]})
        seqs[step["worker"]] += 1
        if step["action"] in ("crash", "resume"):
            seqs.clear()
    return [header, *numbered, {**end, "steps": len(steps)}]
