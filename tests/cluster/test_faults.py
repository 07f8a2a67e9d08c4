"""Jobs on three nodes give the single machine's answers, whatever befalls the cluster."""

import random
import subprocess
import sys
import time
from collections import Counter
from typing import NamedTuple

import pytest

from tests.cluster.jobs import Command
from tests.s3.server import BUCKET

ROWS_PER_STAGE = 200
STAGES = 7
# Other tests' processes may keep a node from the processor for longer than the default.
PATIENT = "--node-timeout", "4"


class Workload(NamedTuple):
    flow: list[str]
    input: str
    output: str
    header: str
    row: object
    flags: list[str]


def edge(chance, number):
    return f"{chance.randrange(3 * number + 50)},{chance.randrange(3 * number + 50)}"


def event(chance, number):
    return f"k{chance.randrange(9)},{number + chance.randrange(8)},{chance.randrange(100)}"


WORKLOADS = {
    "components": Workload(["components"], "edges", "labels", "src,dst", edge, []),
    "window": Workload(
        ["window", "--param=size=10", "--param=delay=5"],
        *("events", "totals", "key,time,value", event),
        flags=["--tls"],
    ),
    "incremental": Workload(
        [
            "incremental-components",
            "--param=diffs=false",
            "--param=window=6",
            "--param=epochs=true",
        ],
        *("edges", "labels", "src,dst", edge),
        flags=["--checkpoint-mode=log"],
    ),
}


def pointstamp(*arguments, **options):
    command = [sys.executable, "-m", "pointstamp", *map(str, arguments)]
    ended = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert ended.returncode == 0, ended.stdout + ended.stderr


def rows_of(path):
    return Counter(path.read_text().splitlines())


def reset_connections(testbed):
    """Those of one worker, and none of Ray's."""
    host = testbed.hosts["east"]
    (worker,) = testbed.workers_on(host)
    listed = host.run("ss", "--tcp", "--processes", "--numeric", "--no-header").stdout
    ends = [line.split()[3:5] for line in listed.splitlines() if f"pid={worker.pid}," in line]
    pairs = [(own, far) for own, far in ends if not far.endswith(f":{testbed.s3_port}")]
    assert len(pairs) >= 3
    host.reset_connections([(own.split(":")[1], far.split(":")[1]) for own, far in pairs])


@pytest.mark.parametrize("name", WORKLOADS)
def test_resets_an_s3_outage_a_partition_and_a_dead_node_change_nothing(testbed, folder, name):
    workload, chance = WORKLOADS[name], random.Random(name)
    rows = [f"{workload.row(chance, n)}\n" for n in range(STAGES * ROWS_PER_STAGE)]
    common = "run", *workload.flow, f"--input={workload.input}=-", "--epoch-size=50"
    common += (f"--input-option={workload.input}.format=csv",)
    text = "".join([f"{workload.header}\n", *rows])
    pointstamp(*common, f"--output={workload.output}={folder}/alone.csv", input=text)

    output, trace = folder / "output.csv", folder / "trace"
    east, west, storage = (testbed.hosts[host] for host in ("east", "west", "storage"))
    arguments = *common, f"--output={workload.output}={output}", f"--trace={trace}", "--json"
    arguments += f"--checkpoint-dir=s3://{BUCKET}/{name}", "--checkpoint-every=0.2"
    arguments += f"--ray={testbed.address}", "--workers=3", *PATIENT, *workload.flags
    stages = ("".join(rows[n : n + ROWS_PER_STAGE]) for n in range(0, len(rows), ROWS_PER_STAGE))

    def written():
        return output.stat().st_size if output.exists() else 0

    def feed_and_see_output():
        before = written()
        job.feed(next(stages))
        job.until(lambda: written() > before + len(workload.header) + 40)

    def restarts():
        return job.errors.count("restarting from the last checkpoint")

    with Command(testbed, folder, *arguments) as job:
        job.feed(f"{workload.header}\n")
        feed_and_see_output()
        assert [len(testbed.workers_on(host)) for host in (testbed.head, east, west)] == [1, 1, 1]

        reset_connections(testbed)
        feed_and_see_output()
        job.until(lambda: restarts() >= 1)
        east.heal()
        feed_and_see_output()

        storage.refuse_all()
        time.sleep(0.5)
        before = written()
        job.feed(next(stages))
        job.until(lambda: "trying again" in job.errors)
        assert written() == before
        storage.heal()
        job.until(lambda: written() > before)

        cut_off, earlier = testbed.workers_on(east), restarts()
        assert cut_off
        east.cut_off()
        job.until(lambda: restarts() > earlier)
        feed_and_see_output()
        east.heal()
        job.until(lambda: not testbed.workers_on(east))

        assert testbed.workers_on(west)
        earlier = restarts()
        west.power_off()
        job.feed(next(stages))
        job.until(lambda: restarts() > earlier)
        feed_and_see_output()
        figures = job.figures()

    assert figures["restarts"] >= 3
    assert rows_of(output) == rows_of(folder / "alone.csv")
    pointstamp("validate", trace)


SLOW_COUNT = """
import pointstamp as ps
from pace import slowly

flow = ps.Dataflow()
flow.input("lines").map(slowly).flat_map(str.split).count().output("counts", columns=["word", "n"])
"""

PACE = """
import pathlib, time

def slowly(line):
    if line.startswith("halfway"):
        pathlib.Path({halfway!r}).touch()
        while not pathlib.Path({go_on!r}).exists():
            time.sleep(0.05)
    return line
"""

S3_CLIENT = """
import sys, boto3

client, bucket = boto3.client("s3"), sys.argv[1]
if sys.argv[2] == "put":
    client.upload_file(sys.argv[3], bucket, sys.argv[4])
else:
    for entry in client.list_objects_v2(Bucket=bucket, Prefix=sys.argv[3])["Contents"]:
        sys.stdout.buffer.write(client.get_object(Bucket=bucket, Key=entry["Key"])["Body"].read())
"""


def test_a_job_from_s3_to_s3_outlives_a_node_that_dies_while_it_reads(testbed, folder):
    def s3(*arguments):
        command = sys.executable, "-c", S3_CLIENT, BUCKET, *arguments
        return testbed.head.run(*command, env=testbed.environment(testbed.head)).stdout

    chance = random.Random(1)
    lines = [" ".join(f"w{chance.randrange(500)}" for _ in range(20)) for _ in range(40_000)]
    lines[25_000] = "halfway"
    (folder / "lines.txt").write_text("\n".join(lines))
    s3("put", folder / "lines.txt", "lines.txt")
    # Only the head has the program.
    program = testbed.head.home / "local"
    (program / "count.py").write_text(SLOW_COUNT)
    halfway, go_on = folder / "halfway", folder / "go on"
    (program / "pace.py").write_text(PACE.format(halfway=str(halfway), go_on=str(go_on)))

    arguments = "run", testbed.local / "count.py", f"--input=lines=s3://{BUCKET}/lines.txt"
    arguments += f"--output=counts=s3://{BUCKET}/counts.csv", f"--checkpoint-dir={folder}/state"
    arguments += "--ray=auto", "--workers=3", "--checkpoint-every=0.1", "--json", *PATIENT
    with Command(testbed, folder, *arguments) as job:
        job.until(halfway.exists)
        testbed.hosts["west"].power_off()
        go_on.touch()
        assert job.figures()["restarts"] == 1
    expected = Counter(word for line in lines for word in line.split())
    header, *counted = s3("get", "counts.csv").splitlines()
    assert sorted(counted) == sorted(f"{word},{n}" for word, n in expected.items())
    assert header == "word,n"


def test_two_nodes_that_lose_only_each_other_are_not_waited_for(testbed, folder):
    east, west = testbed.hosts["east"], testbed.hosts["west"]
    output = folder / "counts.csv"
    arguments = "run", "wordcount", "--input=lines=-", f"--output=counts={output}", "--json"
    arguments += "--epoch-size=1", "--checkpoint-dir=state", "--ray=auto", "--workers=3", *PATIENT
    with Command(testbed, folder, *arguments) as job:
        job.feed("a b c d e f\n")
        job.until(lambda: output.exists() and "a,1" in output.read_text())
        east.cut_off(only_from=west)
        job.feed("a b c d e f a\n")
        assert job.figures()["restarts"] >= 1
    assert "cannot reach" in job.errors
    expected = Counter({f"{word},1": 2 for word in "bcdef"} | {"a,1": 1, "a,2": 1, "word,count": 1})
    assert rows_of(output) == expected
