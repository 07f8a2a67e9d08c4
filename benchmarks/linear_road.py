"""The number of Linear Road expressways that the CQL example sustains within its 5 s deadline.

Each expressway sends 1,700 reports a second, which is the benchmark's peak. A trial first fills
the 30-second windows as fast as it can, and is then paced by the clock. A second's latency is from
when its reports were due to when the last of its tolls, alerts and balances has arrived. A trial
passes if no latency exceeds the deadline, and if they do not grow, as they would with a backlog.

    python benchmarks/linear_road.py [--workers N] [--seconds N] [--budget SECONDS]
"""

import statistics
import time
from dataclasses import dataclass
from functools import partial

import click

import pointstamp as ps
from pointstamp.examples.traffic import traffic

DEADLINE = 5.0
_FILLING = 32
_MOST_GROWTH = 0.03
"""Of latency, in seconds a second."""
_OUTPUTS = ("tolls", "alerts", "balances")


@dataclass
class Trial:
    expressways: int
    latencies: list[float]

    @property
    def growth(self) -> float:
        third = len(self.latencies) // 3
        early, late = map(statistics.median, (self.latencies[:third], self.latencies[-third:]))
        return (late - early) / (len(self.latencies) - third)

    @property
    def is_sustained(self) -> bool:
        return max(self.latencies) <= DEADLINE and self.growth <= _MOST_GROWTH

    def __str__(self) -> str:
        figures = statistics.median(self.latencies), max(self.latencies), self.growth
        verdict = "yes" if self.is_sustained else "no"
        return "| {} | {:.2f} s | {:.2f} s | {:+.3f} | {} |".format(
            self.expressways, *figures, verdict
        )


class Road:
    """The traffic of one expressway, which the others repeat with vehicles of their own."""

    def __init__(self, seconds: int) -> None:
        self._seconds = [list(map(self._template, lines)) for lines in traffic(seconds)]

    def lines(self, second: int, expressways: int) -> list[str]:
        text = "\n".join(self._seconds[second])
        copies = (text.replace("V", f"{n + 1}00").replace("X", str(n)) for n in range(expressways))
        return "\n".join(copies).split("\n")

    @staticmethod
    def _template(line: str) -> str:
        kind, second, vehicle, speed, _, *rest = line.split(",")
        return ",".join([kind, second, f"V{vehicle:0>6}", speed, "X", *rest])


class Run:
    def __init__(self, job: ps.Job, road: Road, expressways: int) -> None:
        self._job, self._lines = job, partial(road.lines, expressways=expressways)
        self._reports = job.input("reports")
        self.answered: dict[int, float] = {}
        for name in _OUTPUTS:
            job.subscribe(name, self._note)

    def send(self, second: int) -> None:
        self._reports.send_batch(self._lines(second))
        self._reports.send_epoch([ps.Watermark(second + 1)])

    def hurry(self, seconds: range) -> None:
        for second in seconds:
            self.send(second)
        self._job.probe("tolls").wait(self._reports.epoch - 1)

    def pace(self, seconds: range) -> list[float]:
        """The latencies. It gives up once a second's reports cannot be sent in time."""
        began, due = time.monotonic(), {}
        for second in seconds:
            due[second] = began + len(due)
            time.sleep(max(0.0, due[second] - time.monotonic()))
            self.send(second)
            if len(due) >= 3 and time.monotonic() - due[second] > DEADLINE:
                break
        self._job.close()
        return [self.answered[second] - due[second] for second in due]

    def _note(self, epoch: int, records: list[tuple[int, ...]]) -> None:
        self.answered |= dict.fromkeys({record[0] for record in records}, time.monotonic())


def estimate(road: Road, workers: int, expressways: int = 4, seconds: int = 10) -> float:
    """From the speed without pacing."""
    with ps.start("linear-road", workers=workers) as job:
        run = Run(job, road, expressways)
        run.hurry(range(_FILLING))
        began = time.monotonic()
        run.hurry(range(_FILLING, _FILLING + seconds))
        return expressways * seconds / (time.monotonic() - began)


def trial(road: Road, workers: int, expressways: int, seconds: int) -> Trial:
    with ps.start("linear-road", workers=workers) as job:
        run = Run(job, road, expressways)
        run.hurry(range(_FILLING))
        return Trial(expressways, run.pace(range(_FILLING, _FILLING + seconds)))


@click.command(help=__doc__)
@click.option("--workers", default=2)
@click.option("--seconds", default=20, type=click.IntRange(10), help="Paced, in each trial.")
@click.option("--budget", default=190.0, help="No trial begins that would end after this.")
@click.option("--expressways", type=click.IntRange(1), help="Try only this many.")
def main(workers: int, seconds: int, budget: float, expressways: int | None) -> None:
    began = time.monotonic()
    road = Road(_FILLING + seconds)
    guess = expressways or max(1, round(0.8 * estimate(road, workers)))
    print("| Expressways | Median latency | Worst | Growth a second | Sustained |")
    print("| ---: | ---: | ---: | ---: | --- |")
    best, too_many = 0, None
    while True:
        started = time.monotonic()
        result = trial(road, workers, guess, seconds)
        print(result, flush=True)
        best, too_many = (guess, too_many) if result.is_sustained else (best, guess)
        if too_many is None:
            guess = max(best + 1, round(1.2 * best))
        else:
            guess = (best + too_many) // 2 if best else int(0.75 * too_many)
        now = time.monotonic()
        if expressways or guess == best or now - began + (now - started) > budget:
            break
    failure = f"{too_many} were too many" if too_many else "no more were tried"
    print(f"\n{best} expressways were sustained on {workers} workers; {failure}.")


if __name__ == "__main__":
    main()
