import json
import math
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from functools import partial
from urllib.parse import urlsplit

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

import pointstamp as ps
from pointstamp.runtime.shell import Shell
from tests.checker.web.client import request
from tests.monitoring.stuck import BlockedSink, Gate, eventually

COMMAND = [sys.executable, "-X", "importtime", "-m", "pointstamp", "run", "wordcount-rows"]


def get(job, path):
    url = urlsplit(job.monitor_url)
    answer = request(url.port, f"{path}?{url.query}")
    assert answer.status == 200, answer.text
    return answer.text


def sample_where(job, condition):
    def find():
        sample = json.loads(get(job, "/sample"))
        return sample if sample["frontiers"] and condition(sample) else None

    return eventually(find)


def metrics(job):
    families = text_string_to_metric_families(get(job, "/metrics"))
    return {
        (each.name.removeprefix("pointstamp_"), *each.labels.values()): each.value
        for family in families
        for each in family.samples
    }


def holders(sample, stage):
    (frontier,) = [each for each in sample["frontiers"] if each["stage"] == stage]
    fields = "kind", "stage", "time", "workers", "records"
    return sorted(tuple(holder[field] for field in fields) for holder in frontier["holders"])


class Holding(ps.Vertex):
    """Asks to be notified at the time of each record."""

    def on_recv(self, port, record, at):
        self.notify_at(at)


@pytest.mark.parametrize("way", ["plain", "traced", "checkpointed and traced"])
def test_counts_frontiers_and_holders_of_a_job_that_waits_for_its_input(way, tmp_path):
    name = 'a "thrice"\\\n<b>'
    flow = ps.Dataflow()
    tripled = flow.input("in").flat_map(lambda number: [number] * 3, name=name)
    tripled.apply(Holding, name="hold").output("none")
    tripled.output("out")
    options = {"trace": tmp_path / "trace"} if "traced" in way else {}
    options |= {"checkpoint_dir": tmp_path / "saved"} if "checkpointed" in way else {}
    with ps.start(flow, workers=2, monitor=True, **options) as job:
        job.input("in").send_epoch(range(100))
        job.input("in").send_batch(range(11))
        sample = sample_where(
            job, lambda s: s["outputs"]["out"]["epoch"] == 1 and s["still_seconds"] > 0.5
        )
        scraped, page = metrics(job), get(job, "/")
    stages = sample["stages"]
    assert (stages[name]["records_in"], stages[name]["records_out"]) == (111, 333)
    assert [worker["stages"]["input(in)"]["records_out"] for worker in sample["workers"]] == [
        56,
        55,
    ]
    assert stages["hold"]["frontiers"] == [[[1, []]]]
    assert (stages["hold"]["notifications"], stages["hold"]["capabilities"]) == (2, 2)
    assert holders(sample, "hold") == [("input", "input(in)", [1, []], [0, 1], 0)]
    assert holders(sample, "output(none)") == [
        ("input", "input(in)", [1, []], [0, 1], 0),
        ("notification", "hold", [1, []], [0, 1], 0),
    ]
    assert scraped["stage_sent_records_total", name, "0"] == 168
    # With checkpoints, a collector is given only whole epochs.
    assert scraped["output_records_total", "out"] == (300 if "checkpointed" in way else 333)
    assert scraped["frontier_epoch", "0", "hold"] == scraped["input_epoch", "in"] == 1
    assert "'hold' is held at (1) by the open 'input(in)'" in page


def lengthen_turns(record):
    """A worker announces its progress after each turn, whose end would else depend on the clock."""
    Shell._has_time = lambda self: True
    return record is not None


def test_a_callback_stuck_in_a_loop_and_the_queue_behind_it_hold_the_output(tmp_path):
    def body(words):
        spelt = words.flat_map(lambda n: [n - 1] if n else ["stop"] * 5, name="lower")
        numbers, stops = spelt.partition(2, lambda record: record == "stop", name="split")
        gated = stops.apply(partial(Gate, tmp_path / "key"), name="gate")
        return numbers, gated.concat(stops.apply(Holding, name="behind"))

    flow = ps.Dataflow()
    flow.input("in").filter(lengthen_turns).iterate(body).output("out")
    with ps.start(flow, monitor=True) as job:
        job.input("in").send(None)
        job.input("in").advance(2)
        job.probe("out").wait(1)
        job.input("in").send_epoch([3])
        sample = sample_where(job, lambda s: any(w["kind"] == "callback" for w in s["waits"]))
        scraped = metrics(job)
        (tmp_path / "key").touch()
    (worker,) = sample["workers"]
    assert worker["callback"]["stage"] == "gate"
    assert worker["callback"]["time"] == [2, [3]]
    assert 1 <= worker["callback"]["seconds"] <= sample["seconds"]
    assert worker["stack"][-1].endswith("in on_recv")
    assert holders(sample, "lower") == [("unannounced", "input(in)", [2, []], [0], 0)]
    assert holders(sample, "output(out)") == [
        ("callback", "gate", [2, [3]], [0], 0),
        ("messages", "behind", [2, [3]], [0], 5),
    ]
    assert sum(edge["queued_records"] for edge in sample["edges"].values()) == 5
    assert scraped["wait_seconds", "callback"] >= 1


def test_the_text_shows_the_input_that_waits_behind_a_stuck_callback(tmp_path):
    flow = ps.Dataflow()
    flow.input("in").apply(partial(Gate, tmp_path / "key"), name="gate").output("out")
    with ps.start(flow, monitor=True) as job:
        feeder = threading.Thread(target=job.input("in").send_epoch, args=[["x" * 3_000_000]])
        try:
            job.input("in").send_epoch(["stop"])
            sample_where(job, lambda s: any(w["kind"] == "callback" for w in s["waits"]))
            feeder.start()
            sample_where(job, lambda s: s["workers"][0]["input_backlog_bytes"] > 2_000_000)
            text = get(job, "/")
        finally:
            (tmp_path / "key").touch()
        feeder.join()
        sample_where(job, lambda s: s["workers"][0]["input_backlog_bytes"] == 0)
    assert re.search(r"Queues\n  input for worker 0: 3,000,\d{3} bytes", text)


def test_rates_follow_a_steady_source_and_a_blocked_sink_is_shown():
    flow, sink = ps.Dataflow(), BlockedSink()
    flow.input("in").map(str, name="spell").output("out")
    flow.input("closed").output("complete")
    with ps.start(flow, {"closed": []}, {"out": sink}, monitor=True) as job:
        began, sent = time.monotonic(), 0
        while (elapsed := time.monotonic() - began) < 2.6:
            job.input("in").send_batch(range(sent, sent := int(1000 * elapsed)))
            time.sleep(0.02)
        sample, scraped = sample_where(job, bool), metrics(job)
        sink.released.set()
    assert sample["stages"]["spell"]["rate_in"] == pytest.approx(1000, rel=0.5)
    assert sample["outputs"]["out"]["call"]["method"] == "write"
    assert scraped["input_epoch", "closed"] == math.inf


def test_counters_and_checkpoints_are_carried_across_a_crash(tmp_path):
    flow = ps.Dataflow()
    flow.input("in").map(lambda _: os.getpid(), name="pid").output("out")
    processes = []
    with ps.start(flow, monitor=True, checkpoint_dir=tmp_path, checkpoint_every=0.05) as job:
        job.subscribe("out", lambda epoch, records: processes.extend(records))
        job.input("in").send_epoch(range(40))
        job.probe("out").wait(0)
        sample_where(job, lambda s: s["stages"]["pid"]["records_in"] == 40)
        assert not psutil.Process(processes[0]).net_connections("inet")
        os.kill(processes[0], signal.SIGKILL)
        sample_where(job, lambda s: s["restarts"] == 1)
        sent_at = time.time()
        job.input("in").send_epoch(range(2))
        sample = sample_where(
            job, lambda s: s["outputs"]["out"]["epoch"] == 2 and s["still_seconds"] > 0.3
        )
        scraped = metrics(job)
        stored = sum(path.stat().st_size for path in tmp_path.iterdir())
    assert scraped["stage_received_records_total", "pid", "0"] == 42
    assert scraped["output_records_total", "out"] == 42
    assert scraped["restarts_total",] == 1
    assert scraped["checkpoints_total",] >= 2
    last = sample["checkpoints"]["last"]
    assert sent_at <= last["taken_at"] == scraped["last_checkpoint_timestamp_seconds",]
    assert 0.3 < last["age_seconds"] < time.time() - sent_at
    assert 0 < last["duration_seconds"] < time.time() - sent_at
    assert 0 < last["bytes"] < stored


def test_a_busy_port_is_refused_before_an_output_is_touched(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port, outputs = taken.getsockname()[1], {"counts": tmp_path / "counts.csv"}
        with pytest.raises(ps.InputError, match=f"port {port}: it is in use"):
            ps.run("wordcount", {"lines": [["a"]]}, outputs, monitor_port=port)
    assert not list(tmp_path.iterdir())


def test_a_job_that_fails_to_start_frees_its_port(capsys):
    flow = ps.Dataflow()
    flow.input("in").apply(lambda: 1 / 0).output("out")
    with pytest.raises(ps.JobError, match="ZeroDivisionError"):
        ps.run(flow, {"in": []}, monitor=True)
    port = urlsplit(capsys.readouterr().err.split()[1]).port
    socket.create_server(("127.0.0.1", port)).close()


def imported(errors):
    return {line.split("|")[-1].strip().partition(".")[0] for line in errors.splitlines()}


def test_the_command_prints_its_url_takes_a_lasting_token_and_never_imports_z3():
    token = "the-token-of-a-scraper"
    with subprocess.Popen(
        [*COMMAND, "--input", "lines=-", "--monitor"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"POINTSTAMP_MONITOR_TOKEN": token},
    ) as process:
        errors = ""
        while not (line := process.stderr.readline()).startswith("monitor: "):
            assert line, errors
            errors += line
        port = urlsplit(line.split()[1]).port
        assert line == f"monitor: http://127.0.0.1:{port}/?token={token}\n"
        assert request(port, "/metrics").status == 401
        scraped = request(port, "/metrics", {"Authorization": f"Bearer {token}"})
        assert "pointstamp_restarts_total 0" in scraped.text
        assert request(port, f"/?token={token}").text.startswith("wordcount-rows: ")
        process.stdin.close()
        errors += process.stderr.read()
    assert process.returncode == 0
    assert imported(errors) & {"flask", "z3", "hypothesis"} == {"flask"}


def test_without_the_flag_no_server_is_imported():
    command = [*COMMAND, "--input", "lines=-"]
    errors = subprocess.run(command, input="a\n", capture_output=True, text=True, check=True).stderr
    assert "pyarrow" in imported(errors)
    unwanted = {"flask", "waitress", "prometheus_client", "z3", "pointstamp_checker"}
    assert not imported(errors) & unwanted


def test_an_input_with_event_time_shows_its_watermark_and_late_records():
    flow = ps.Dataflow()
    flow.events("ticks", time=int, delay=2).output("kept")
    with ps.start(flow, workers=2, monitor=True) as job:
        job.input("ticks").send_epoch([5, 12, 3, 11, 4])
        wanted = {"ticks": {"low_watermark": 10, "late_records": 2}}
        sample_where(job, lambda sample: sample["event_time"] == wanted)
        scraped, shown = metrics(job), get(job, "/shown")
    assert scraped["input_low_watermark", "ticks"] == 10
    assert scraped["input_late_records_total", "ticks"] == 2
    assert "low watermark 10, 2 late" in shown
