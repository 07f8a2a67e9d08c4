"""On a real Ray cluster in network namespaces: throughput beside local workers, and how soon
output resumes after a node's death.

Run ``tox -e cluster`` once, and then, as root and in that environment,
``PYTHONPATH=. python benchmarks/cluster.py``.
"""

import argparse
import statistics
import time
from pathlib import Path

import inputs

from tests.cluster.jobs import Command
from tests.cluster.testbed import Testbed

DEATH_CASES = {"resuming on the job's other nodes": 3, "resuming on a node that it had not used": 2}

WINDOW = f"window --param=time=ts_ms --param=size=60000 --param=delay={inputs.DISORDER_MS}"
JOBS = {
    "wordcount": "wordcount --input=lines=words.txt --output=counts=out.csv",
    "wordcount-rows": "wordcount-rows --input=lines=words.txt --output=counts=out.csv",
    "components": "components --input=edges=edges.csv --output=labels=out.csv",
    "window": f"{WINDOW} --input=events=events.csv --output=totals=out.csv",
}
SITES = {
    "local": "",
    "Ray, one node": "--ray=auto --placement=pack",
    "Ray, two nodes": "--ray=auto",
    "two nodes, TLS": "--ray=auto --tls",
}


def seconds_of(testbed: Testbed, folder: Path, arguments: str) -> tuple[float, float]:
    """Of the job, and of its whole process."""
    began = time.monotonic()
    with Command(testbed, folder, *f"run {arguments} --workers=2 --json".split()) as command:
        seconds = command.figures()["seconds"], time.monotonic() - began
    testbed.await_no_job()
    return seconds


def compare_throughput(testbed: Testbed, folder: Path, repeats: int) -> None:
    """The sites take turns, so that a slow minute costs each of them alike."""
    print(f"{'':24}" + "".join(f"{site:>18}" for site in SITES))
    for name, job in JOBS.items():
        runs: dict[str, list[tuple[float, float]]] = {site: [] for site in SITES}
        results = set()
        for _ in range(repeats):
            for site, flags in SITES.items():
                runs[site].append(seconds_of(testbed, folder, f"{job} {flags}"))
                with (folder / "out.csv").open() as lines:
                    results.add(sum(map(hash, lines)))
        assert len(results) == 1, f"the results of {name} differ"
        for index, part in enumerate(["job", "process"]):
            local, *others = (
                statistics.median(run[index] for run in each) for each in runs.values()
            )
            shares = "".join(f"{local / each:>18.0%}" for each in others)
            print(f"{f'{name}, {part}':24}{local:>16.2f} s{shares}", flush=True)


def seconds_to_resume(testbed: Testbed, folder: Path, workers: int) -> float:
    """From a node's silent death until a line that was fed after it has been published."""
    folder.mkdir()
    output = folder / "counts.csv"
    arguments = "run wordcount --input=lines=- --output=counts=counts.csv --epoch-size=1"
    arguments += f" --checkpoint-dir=state --ray=auto --workers={workers} --json"
    with Command(testbed, folder, *arguments.split()) as job:
        job.feed("before\n")
        job.until(lambda: output.exists() and "before" in output.read_text())
        victim = next(filter(testbed.workers_on, [testbed.hosts["west"], testbed.hosts["east"]]))
        began = time.monotonic()
        victim.power_off()
        job.feed("after\n")
        job.until(lambda: "after" in output.read_text())
        seconds = time.monotonic() - began
        assert job.figures()["restarts"] == 1
    return seconds


def compare_deaths(testbed: Testbed, deaths: int) -> None:
    for case, workers in DEATH_CASES.items():
        times = []
        for death in range(deaths):
            testbed.mend()
            folder = testbed.shared / f"death-{workers}-{death}"
            times.append(seconds_to_resume(testbed, folder, workers))
        print(f"{case}: {statistics.median(times):.1f} s, at worst {max(times):.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--tenfold", type=int, default=1, help="repeats at ten times the size")
    parser.add_argument("--deaths", type=int, default=3, help="how many of each kind")
    options = parser.parse_args()
    with Testbed() as testbed:
        inputs.write_all(testbed.shared, shrink=1)
        testbed.start_ray()
        compare_throughput(testbed, testbed.shared, options.repeats)
        if options.tenfold:
            print("At ten times the size")
            compare_throughput(testbed, testbed.shared / "tenfold", options.tenfold)
        if options.deaths:
            compare_deaths(testbed, options.deaths)


if __name__ == "__main__":
    main()
