"""Fuzz the readers of stored and sent bytes: python -m tests.fuzz --cases 2000 [READER ...]

Case N of a reader is made from the seed N, so `--first N --cases 1` runs it again. Hypothesis
shrinks what it finds. Atheris is guided by coverage; install it, and name one reader.
"""

import argparse
import logging
import random
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path

from hypothesis import HealthCheck, given, seed, settings, strategies

from tests.fuzz.judging import Hang, bounded
from tests.fuzz.readers import READERS


def at_random(run, first, cases):
    """Goes on after a fault, and shows the first case of each kind."""
    faults = Counter()
    for number in range(first, first + cases):
        try:
            run(random.Random(number))
        except (Exception, Hang) as error:
            frames = traceback.extract_tb(error.__traceback__)
            kind = type(error), frames[-1].filename, frames[-1].lineno
            faults[kind] += 1
            if faults[kind] == 1:
                places = [f"{Path(each.filename).name}:{each.lineno}" for each in frames[-4:]]
                print(f"  case {number}: {error!r:.300} at {' > '.join(places)}")
    return faults.total()


def by_hypothesis(run, first, cases):
    @seed(first)
    @settings(max_examples=cases, database=None, deadline=None, suppress_health_check=HealthCheck)
    @given(strategies.randoms(use_true_random=False))
    def fuzz(chance):
        run(chance)

    fuzz()


def by_atheris(run, first, cases):
    """It ends the process itself."""
    import atheris

    class Guided(random.Random):
        def __init__(self, data):
            self._provider = atheris.FuzzedDataProvider(data)

        def _randbelow(self, bound):
            return self._provider.ConsumeIntInRange(0, bound - 1)

    for name, module in list(sys.modules.items()):
        if name.startswith("pointstamp") and _READING.intersection(name.split(".")):
            _instrument(atheris, module)
    arguments = ["fuzz", f"-runs={cases}", f"-seed={first + 1}", "-max_len=128", "-len_control=0"]
    atheris.Setup(arguments, lambda data: run(Guided(data)))
    atheris.Fuzz()


_READING = {"recovery", "streams", "storage", "traces", "nodes", "link", "files"}


def _instrument(atheris, module):
    own = [each for each in vars(module).values() if _is_of(module, each)]
    methods = [each for kind in own if isinstance(kind, type) for each in vars(kind).values()]
    for function in own + methods:
        if hasattr(function, "__code__") and _is_of(module, function):
            atheris.instrument_func(function)


def _is_of(module, value):
    return getattr(value, "__module__", None) == module.__name__


ENGINES = {"random": at_random, "hypothesis": by_hypothesis, "atheris": by_atheris}


def fuzz(name, engine, first, cases):
    outcomes = Counter()

    def run(chance):
        with bounded():
            outcomes[READERS[name](chance, Path(folder))] += 1

    with tempfile.TemporaryDirectory() as folder:
        faults = ENGINES[engine](run, first, cases) or 0
    counts = [f"{count:,} {outcome}" for outcome, count in sorted(outcomes.items())]
    print(f"{name}: {', '.join(counts)}, {faults} faults", flush=True)
    return faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", metavar="READER", help=", ".join(READERS))
    parser.add_argument("--cases", type=int, default=2000, help="for each reader")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--engine", choices=ENGINES, default="random")
    options = vars(parser.parse_args())
    names = options.pop("readers") or READERS
    if unknown := set(names) - READERS.keys():
        parser.error(f"there is no reader {min(unknown)}; there are: {', '.join(READERS)}")
    logging.getLogger("pointstamp").setLevel(logging.ERROR)
    sys.exit(bool(sum(fuzz(name, **options) for name in names)))


if __name__ == "__main__":
    main()
