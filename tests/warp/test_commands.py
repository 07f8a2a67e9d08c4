import json
import os
import subprocess
import sys

import pexpect
import pytest
from click.testing import CliRunner

from pointstamp.cli import warp
from pointstamp.cli.main import main
from pointstamp.warp import Session
from pointstamp.warp.fdb.database import Database

POINTS = "trip,lat,lon,speed\na,41.87,-87.66,6\na,41.87,-87.65,10\nb,41.86,-87.68,20\nb,9,9,9\n"
QUERY = """fdb("points").find(loc IN rect(41.86, -87.68, 41.88, -87.64) AND speed BETWEEN 5 AND 20)
    .aggregate(p => {trip: p.trip}, p => {n: count(), mean: avg(p.speed)})
    .sort_desc(p => p.n).limit(10)"""


def command(*arguments, **options):
    return CliRunner().invoke(main, ["warp", *arguments], **options)


@pytest.fixture
def on_warm_workers(warm, monkeypatch):
    monkeypatch.setattr(warp, "_session", lambda *_: warm)
    monkeypatch.setattr(Session, "close", lambda _: None)


@pytest.mark.parametrize("engine", ["adhoc", "beam"])
def test_from_a_file_to_json_lines(engine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "points.csv").write_text(POINTS)
    indices = ["--index", "loc=location:lat,lon", "--index", "speed=range"]
    assert command("ingest", "points.csv", "--out", "db", *indices).exit_code == 0
    options = ["--db", "points=db", "--engine", engine, "--workers", "1", "--statistics"]
    ended = command("query", QUERY, *options)
    assert [json.loads(line) for line in ended.stdout.splitlines()] == [
        {"trip": "a", "n": 2, "mean": 8.0},
        {"trip": "b", "n": 1, "mean": 20.0},
    ]
    assert "row groups" in ended.stderr


def test_appends_are_compacted_and_row_copies_can_be_declined(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "points.csv").write_text(POINTS)
    ingest = ["ingest", "points.csv", "--out", "db", "--append", "--row-group-rows", "1"]
    command(*ingest, "--index", "trip=tag", "--index", "speed=range", "--shard-key", "trip")
    assert Database.open("db").manifest.row_copies
    command(*ingest, "--no-row-copies")
    assert command("compact", "db").stderr.startswith("db has 8 rows in ")
    (segment,) = Database.open("db").manifest.segments
    assert not any(part.row_copy for part in segment.parts)


def test_a_query_draws_a_map_or_explains_itself(on_warm_workers, tmp_path):
    page = tmp_path / "map.html"
    assert command("query", 'fdb("points")', "--map", str(page), "--color", "speed").exit_code == 0
    assert page.read_text().count("<circle") == 1500
    assert "phase 1" in command("query", "-", "--explain", input=QUERY.replace("trip", "id")).stdout


def test_a_wrong_query_is_bad_input(on_warm_workers):
    ended = command("query", 'fdb("points").map(p => p.sped)')
    assert (ended.exit_code, ended.stdout) == (2, "")
    assert "did you mean 'speed'" in ended.stderr


def test_the_shell_runs_a_script_and_stops_at_its_first_error(on_warm_workers):
    script = 'few = fdb("roads")\n  .find(id == 3)\nfew.aggregate(p => {\nn: count()})\n:shemas\n7'
    ended = command("shell", input=script)
    assert (ended.exit_code, ended.stdout) == (2, "n\n2\n(1 row)\n")
    assert "did you mean ':schemas'" in ended.stderr


def test_a_script_has_its_statements_end_as_in_a_program(on_warm_workers):
    lines = [
        '\ufefffew = fdb("roads")  # (all',
        "",
        "  // just two",
        "  .find(id == 3).map({`a(`: id})",
        "total =",
        "  few.to_array(`a(`).sum()",
        "  + 1",
        ":schemas",
        "total",
    ]
    ended = command("shell", input="\r\n".join(lines))
    assert ended.exit_code == 0, ended.stderr
    assert ended.stdout.startswith("points\n")
    assert ended.stdout.endswith("value\n    7\n(1 row)\n")


def test_at_a_terminal_the_shell_completes_fields_and_values_and_outlives_errors(city, tmp_path):
    arguments = ["-m", "pointstamp", "warp", "shell", "--db", f"points={city['points']}"]
    environment = {**os.environ, "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    with pexpect.spawn(
        sys.executable,
        [*arguments, "--workers", "1"],
        env=environment,
        cwd=tmp_path,
        encoding="utf-8",
        timeout=100,
        dimensions=(24, 200),
    ) as terminal:

        def typed(keys, seen):
            terminal.send(keys)
            terminal.expect_exact(seen)

        terminal.expect_exact("wfl>")
        typed('fdb("points").find(kind == "v\t', "élo")
        typed("\x03", "\x1b[?2004h")  # The next prompt turns on bracketed paste.
        typed('few = fdb("points").find(id == 7).filter(p => p.driver.to\t', "wn")
        typed(' != "Z"\r)\r', "\x1b[?2004h")
        typed("few.map(p => p.sped)\r", "did you mean 'speed'")
        terminal.expect_exact("wfl>")
        typed("few\r", "(1 row)")
        terminal.expect_exact("wfl>")
        typed(":map few.svg kind\r", "wrote few.svg")
        terminal.expect_exact("wfl>")
        typed("\x04", pexpect.EOF)
    assert terminal.exitstatus == 0
    assert (tmp_path / "few.svg").exists()


def test_what_few_queries_need_is_not_imported_at_the_start():
    program = "import sys, pointstamp.warp; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "pointstamp.warp.session" in imported
    assert not {"pyproj", "scipy.sparse", "scipy.spatial", "networkx", "onnxruntime"} & {*imported}
