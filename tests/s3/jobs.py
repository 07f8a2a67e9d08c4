"""A flow for real jobs. It dawdles until there is a file called `hurry`."""

import time
from pathlib import Path

import pointstamp as ps


def dawdled(line):
    if not Path("hurry").exists():
        time.sleep(0.002)
    return int(line)


flow = ps.Dataflow()
numbers = flow.input("in").map(dawdled)
numbers.output("parts")
numbers.output("whole")
