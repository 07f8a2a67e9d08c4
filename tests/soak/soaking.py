"""One endless job, which is fed, killed and measured in beats."""

import random
import signal
import time
from collections import Counter, defaultdict
from contextlib import ExitStack

from tests.recovery.kills import KINDS, WORKER, strike, tailing
from tests.recovery.processes import Process, is_alive
from tests.soak import flow, gauges, sales

_SLICES_IN_A_BEAT = 10


class Soak:
    """In a beat, the input grows, perhaps with a kill. Then the job catches up, and is measured."""

    def __init__(self, folder, seed, *, workers, beat_seconds, beat_records, mode, leak=False):
        self.kills = Counter()
        self._folder, self._chance = folder, random.Random(seed)
        self._beat_seconds, self._beat_records = beat_seconds, beat_records
        self._readings = defaultdict(list)
        self.sales = sales.Sales(folder / "sales.csv", random.Random(f"sales {seed}"))
        self._outputs = {name: folder / f"{name}.csv" for name in sales.OUTPUTS}
        options = (
            f"--input sales=sales.csv --input-option sales.follow=true --workers {workers} "
            f"--checkpoint-dir checkpoints --checkpoint-mode {mode} --max-restarts 1000 "
            f"--checkpoint-every {max(beat_seconds / 4, 0.02)} --param leak={str(leak).lower()}"
        ) + "".join(f" --output {name}={name}.csv" for name in sales.OUTPUTS)
        self._arguments = ["-m", "pointstamp", "run", f"{flow.__name__}:build", *options.split()]
        (folder / "tmp").mkdir()
        (folder / "holdings").mkdir()

    def __enter__(self):
        self._exits = ExitStack()
        for path in self._outputs.values():
            self._exits.enter_context(tailing(path, every=max(self._beat_seconds / 4, 0.05)))
        self._start()
        return self

    def __exit__(self, *_):
        with self._exits:
            self._process.signal_all(signal.SIGKILL)
            self._process.wait()

    def storm(self, beats):
        """Anything may be killed. What could grow is what the dead leave behind."""
        for _ in beats:
            self.beat(self._chance.choice([None] * 6 + [WORKER, *KINDS]))

    def siege(self, beats):
        """One supervisor outlives many workers."""
        for _ in beats:
            self.beat(self._chance.choice([None, None, WORKER]))
            self._note("one supervisor, workers killed", self._supervising())

    def calm(self, beats):
        """Nothing is killed, so the workers grow old too."""
        for _ in beats:
            self.beat()
            self._note("the supervisor, nothing killed", self._supervising())
            workers = self._process.workers()
            self._note("the workers, nothing killed", workers)
            self._keep("the workers, nothing killed", gauges.of_holdings(self._folder, workers))

    def beat(self, victim=None):
        # A slice follows the kill, so a job that has caught up has also recovered.
        moment = self._chance.randrange(_SLICES_IN_A_BEAT - 1)
        for number in range(_SLICES_IN_A_BEAT):
            self.sales.append(self._beat_records // _SLICES_IN_A_BEAT)
            time.sleep(self._chance.uniform(0, 2 * self._beat_seconds / _SLICES_IN_A_BEAT))
            if victim and number == moment:
                self._kill(victim)
        self._await_rows("digits", self.sales.count // flow.EVERY)
        family = self._process.process.children(recursive=True)
        self._keep("the whole soak", gauges.of_folder(self._folder) | {"processes": len(family)})

    def finish(self):
        """Stop the job, and hold its outputs to the oracle. Returns how many rows they have."""
        self.sales.close_every_window()
        expected = sales.expected_rows(self.sales.path)
        for name, rows in expected.items():
            self._await_rows(name, len(rows))
        self._process.popen.terminate()
        assert self._process.wait() == 128 + signal.SIGTERM, self._process.stderr
        for name, rows in expected.items():
            sales.check(self._outputs[name], rows)
        return sum(map(len, expected.values()))

    def trends(self):
        return [gauges.Trend(*key, readings) for key, readings in self._readings.items()]

    def _start(self):
        environment = {"TMPDIR": str(self._folder / "tmp")}
        self._process = Process(self._arguments, self._folder, environment=environment)

    def _kill(self, kind):
        """Sometimes twice, so that the second comes during recovery."""
        for number in range(self._chance.choice([1, 1, 1, 2])):
            time.sleep(number * self._chance.uniform(0, self._beat_seconds))
            if strike(self._process, kind, self._chance):
                self.kills[kind] += 1
                if kind != WORKER:
                    self._start()

    def _await_rows(self, output, count):
        path = self._outputs[output]
        self._process.until(lambda: path.exists() and path.read_bytes().count(b"\n") > count)

    def _supervising(self):
        """The supervisor, and the processes that serve it."""
        supervisor, workers = self._process.process, self._process.workers()
        others = [each for each in supervisor.children(recursive=True) if each not in workers]
        return [supervisor, *filter(is_alive, others)]

    def _note(self, whose, processes):
        self._keep(whose, gauges.of_processes(processes))

    def _keep(self, whose, readings):
        for gauge, reading in readings.items():
            self._readings[whose, gauge].append(reading)
