import os
import signal
import time
from pathlib import Path

import pointstamp as ps

FATAL, FAULTY = 13, -1


def slowly(number):
    """Kills its worker the first time that it meets `FATAL`."""
    if number == FAULTY:
        raise ValueError("a secret")
    if number == FATAL and not Path("died").exists():
        Path("died").touch()
        os.kill(os.getpid(), signal.SIGKILL)
    time.sleep(0.002)
    return number


def halve(numbers):
    numbers = numbers.map(slowly).distinct()
    return numbers.filter(lambda number: number > 1).map(lambda number: number // 2), numbers


flow = ps.Dataflow()
flow.input("in").map(int).iterate(halve).count().output("out")
