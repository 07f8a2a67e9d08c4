"""Dataflows that run as separate commands, and are killed."""

import json
import os
import signal
import subprocess
import sys
import threading
from collections import Counter
from contextlib import suppress
from random import Random

import psutil
import pytest

import pointstamp as ps
from tests.recovery.processes import workers_of
from tests.streams import flows
from tests.streams.helpers import command, peers, until

ROUNDS = int(os.environ.get("POINTSTAMP_STREAM_KILL_ROUNDS", 1))


class Command:
    def __init__(self, folder, flow, source, sink):
        self.arguments = [sys.executable, "-m", "pointstamp", "run", f"{flows.__file__}:{flow}"]
        self.arguments += ["--input", f"in={source}", "--output", f"out={sink}", "--workers", "1"]
        self.arguments += ["--checkpoint-dir", folder, "--checkpoint-every", "0.1"]
        self.start()

    def start(self):
        self.process = subprocess.Popen(self.arguments, start_new_session=True)

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def kill_workers(self):
        for worker in workers_of(psutil.Process(self.process.pid)):
            with suppress(psutil.NoSuchProcess):
                worker.kill()


class Feeder(threading.Thread):
    """Sends 0, 1, 2 and so on, until it is told to end."""

    def __init__(self, url):
        super().__init__(daemon=True)
        self.injector = ps.Injector(url)
        self.must_end = threading.Event()

    def run(self):
        with self.injector as injector:
            while not self.must_end.wait(0.02):
                injector.send_batch(range(injector.records, injector.records + 5))


@pytest.fixture
def commands():
    started = []
    yield started
    for each in started:
        each.kill()


def rows(path):
    lines = path.read_text().splitlines(keepends=True) if path.exists() else []
    return [tuple(json.loads(line)) for line in lines if line.endswith("\n")]


@pytest.mark.slow
@pytest.mark.parametrize("productions", ["strong", "weak"])
def test_three_dataflows_survive_kills_while_a_consumer_comes_and_goes(
    tmp_path, commands, productions
):
    streams, output, extra = f"stream://{tmp_path}", tmp_path / "c.jsonl", tmp_path / "d.jsonl"
    feeder, random = Feeder(f"{streams}/numbers?name=feeder"), Random(7)

    def start(name, flow, source, sink):
        commands.append(Command(tmp_path / name, flow, f"{streams}/{source}&bounded=true", sink))
        return commands[-1]

    def await_progress():
        sent = feeder.injector.records
        until(lambda: any(number >= 3 * sent for number, _ in rows(output)))
        threading.Event().wait(random.uniform(0, 0.05))

    a = start("a", "tripling", "numbers?name=a", f"{streams}/ab?productions={productions}")
    b = start("b", "numbering", "ab?name=b", f"{streams}/bc")
    c = start("c", "relay", "bc?name=c", output)
    feeder.start()
    for victim in [a, b, c] * ROUNDS:
        await_progress()
        victim.kill()
        victim.start()

    added = start("d", "relay", "bc?name=d", extra)
    b.kill_workers()
    until(lambda: rows(extra))
    added.kill()
    await_progress()
    until(lambda: peers(tmp_path / "bc", "consumers")["d"][1] > 0)
    assert command("remove", tmp_path / "bc", "--consumer", "d").exit_code == 0
    feeder.must_end.set()
    assert [each.process.wait(60) for each in (a, b, c)] == [0, 0, 0]

    found, expected = rows(output), [(3 * n, 1) for n in range(feeder.injector.records)]
    if productions == "strong":
        assert found == expected
    else:
        # A number may come again, but from there on every step is exactly once.
        assert [row for row in found if row[1] == 1] == expected
        times = Counter(number for number, _ in found)
        assert sorted(found) == [(n, k + 1) for n in sorted(times) for k in range(times[n])]
    part = rows(extra)
    start_of_part = found.index(part[0])
    assert start_of_part > 0
    assert part == found[start_of_part : start_of_part + len(part)]
    assert peers(tmp_path / "bc", "consumers") == {"c": ("down", 0)}


def test_no_watermark_overtakes_a_record_whoever_is_killed(tmp_path, commands):
    streams, output = f"stream://{tmp_path}", tmp_path / "out.jsonl"
    source = f"{streams}/in?bounded=true&producers=east,west"
    commands.append(Command(tmp_path / "a", "republishing", source, f"{streams}/ab"))
    commands.append(Command(tmp_path / "b", "punctual", f"{streams}/ab?bounded=true", output))
    sent, random = [], Random(3)
    with (
        ps.Injector(f"{streams}/in?name=east") as east,
        ps.Injector(f"{streams}/in?name=west&productions=weak") as west,
    ):

        def send():
            name, injector = random.choice([("east", east), ("west", west)])
            times = range(injector.records, injector.records + random.randint(1, 20))
            injector.send_batch([ps.Record(None, name, at) for at in times], watermark=times.stop)
            sent.extend((name, at) for at in times)
            return True

        for victim in commands * ROUNDS:
            wanted = len(sent)
            until(lambda wanted=wanted: send() and len(rows(output)) > wanted)
            victim.kill()
            victim.start()
    assert [each.process.wait(60) for each in commands] == [0, 0]
    assert sorted(rows(output)) == sorted(sent)
