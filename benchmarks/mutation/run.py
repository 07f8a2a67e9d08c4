"""The share of a seeded sample of mutmut's mutants that the bare `pointstamp check` kills.

Prints a line of JSON for each mutant, and then the totals. docs/mutation.md has the method.
"""

import argparse
import io
import json
import math
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from judge import ROOTS, Judge, Verdict
from population import population

KILLED = ("violation", "crash", "time-out")
TIME_OUT_FACTOR = 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True, help="draws the sample")
    parser.add_argument("--sample", type=int, default=200, help="how many mutants to judge")
    parser.add_argument("--schedules", type=int, default=800, help="for each check")
    parser.add_argument("--commit", default="HEAD", help="the commit to mutate and to judge by")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        tree = Path(folder).resolve()
        export(options.commit, tree)
        mutants = population(tree)
        sample = Random(options.seed).sample(mutants, options.sample)
        judge = Judge(tree, ["--seed", "1", "--schedules", str(options.schedules)])
        clean = judge.unmutated()
        if clean.outcome != "holds":
            sys.exit(f"The unmutated check does not hold: {clean}")
        print(f"{len(mutants):,} mutants. A check takes {clean.seconds} s.", file=sys.stderr)
        unrun = judge.unrun_statements()

        outcomes: Counter[str] = Counter()
        for mutant in sample:
            verdict = Verdict("never run", "", 0)
            if mutant.statement not in unrun[str(mutant.path)]:
                verdict = judge.judge(mutant, math.ceil(TIME_OUT_FACTOR * clean.seconds))
            outcomes[verdict.outcome] += 1
            line = {"place": mutant.place, "change": mutant.change, **verdict._asdict()}
            print(json.dumps(line), flush=True)
    killed = sum(outcomes[outcome] for outcome in KILLED)
    print(f"Killed {killed} of {len(sample)}: {dict(outcomes)}", file=sys.stderr)


def export(commit: str, tree: Path) -> None:
    repository = Path(__file__).parents[2]
    archive = subprocess.check_output(["git", "archive", commit, *ROOTS], cwd=repository)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(tree, filter="data")


if __name__ == "__main__":
    main()
