"""The command, killed at one step of a commit: python -m crashing STEP ARGUMENTS

It watches its own file operations, and dies in the first checkpoint that has that step.
"""

import os
import sys
from pathlib import Path

import pointstamp as ps
from pointstamp.cli.main import main
from tests.recovery.end_to_end.flows import RunningSum, braked, die

STEPS = {
    "before-its-object": ("os.link", "-supervisor"),
    "before-the-manifest": ("os.link", "manifest-"),
    "after-the-manifest": ("os.remove", "manifest-"),
    "while-collecting": ("os.remove", "-head"),
    "before-publishing": ("open", "sums.txt"),
}


def summing():
    flow = ps.Dataflow()
    numbers = flow.input("in").map(lambda line: braked(int(line), 0.15))
    numbers.apply(RunningSum).output("sums")
    return flow


def strike_at(step):
    is_committing = False

    def watch(event, arguments):
        nonlocal is_committing
        if event not in ("open", "os.link", "os.remove") or isinstance(arguments[0], int):
            return
        name = Path(os.fsdecode(arguments[0])).name
        is_committing |= event == "open" and "-supervisor" in name and has_snapshot(arguments[0])
        if is_committing and event == STEPS[step][0] and STEPS[step][1] in name:
            die()

    def has_snapshot(path):
        """Whether a worker has written one for the checkpoint to which this object belongs."""
        prefix = Path(path).name.partition("-supervisor")[0]
        is_new = Path(path).suffix == ".tmp"
        return is_new and Path(path).with_name(f"{prefix}-worker0-head").exists()

    sys.addaudithook(watch)


if __name__ == "__main__":
    strike_at(sys.argv.pop(1))
    main()
