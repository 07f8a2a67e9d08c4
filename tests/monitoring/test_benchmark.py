"""The benchmark's sizing and its guard, on a pretended job."""

import importlib
from pathlib import Path

import pytest


@pytest.fixture
def overhead(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    module = importlib.import_module("benchmarks.monitoring")

    def measure(words, options):
        seconds = 0.2 + 0.3 * len(words.read_text())
        return seconds, seconds, int(seconds // 3)

    monkeypatch.setattr(module, "write_words", lambda path, lines: path.write_text("a"))
    monkeypatch.setattr(module, "measure", measure)
    return module


def test_runs_are_long_enough_for_a_default_job_to_be_sampled(overhead, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["monitoring.py"])
    overhead.main()
    (row,) = [line for line in capsys.readouterr().out.splitlines() if "by default" in line]
    assert int(row.split("│")[3]) > overhead.LEAST_SAMPLES


def test_runs_that_are_too_short_are_refused(overhead, monkeypatch):
    monkeypatch.setattr("sys.argv", ["monitoring.py", "--seconds", "2"])
    with pytest.raises(SystemExit, match="give more --seconds"):
        overhead.main()
