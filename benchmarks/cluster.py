"""On a real Ray cluster in network namespaces: throughput beside local workers, and how soon
output resumes after a node's death.

Run ``tox -e cluster`` once, and then, as root and in that environment,
``PYTHONPATH=. python benchmarks/cluster.py``.
"""

import statistics
import time
from pathlib import Path

import inputs

from tests.cluster.jobs import Command
from tests.cluster.testbed import Testbed

REPEATS = 3
DEATHS = 3
DEATH_CASES = {"resuming on the job's other nodes": 3, "resuming on a node that it had not used": 2}

WINDOW = f"window --param=time=ts_ms --param=size=60000 --param=delay={inputs.DISORDER_MS}"
JOBS = {
    "wordcount": "wordcount --input=lines=tenfold/words.txt --output=counts=out.csv",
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


def compare_throughput(testbed: Testbed) -> None:
    """The sites take turns, so that a slow minute costs each of them alike."""
    print(f"{'':16}" + "".join(f"{site:>18}" for site in SITES))
    for name, job in JOBS.items():
        seconds: dict[str, list[float]] = {site: [] for site in SITES}
        results = set()
        for _ in range(REPEATS):
            for site, flags in SITES.items():
                arguments = f"run {job} --workers=2 --json {flags}".split()
                with Command(testbed, testbed.shared, *arguments) as command:
                    seconds[site].append(command.figures()["seconds"])
                results.add(frozenset((testbed.shared / "out.csv").read_text().splitlines()))
                testbed.await_no_job()
        assert len(results) == 1, f"the results of {name} differ"
        local, *others = map(statistics.median, seconds.values())
        shares = "".join(f"{local / each:>18.0%}" for each in others)
        print(f"{name:16}{local:>16.2f} s{shares}", flush=True)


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


def main() -> None:
    with Testbed() as testbed:
        inputs.write_all(testbed.shared, shrink=1)
        testbed.start_ray()
        compare_throughput(testbed)
        for case, workers in DEATH_CASES.items():
            times = []
            for death in range(DEATHS):
                testbed.mend()
                folder = testbed.shared / f"death-{workers}-{death}"
                times.append(seconds_to_resume(testbed, folder, workers))
            print(f"{case}: {statistics.median(times):.1f} s, at worst {max(times):.1f} s")


if __name__ == "__main__":
    main()
