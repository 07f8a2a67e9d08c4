"""`pointstamp keys` and `--rebalance`, against a job in another process."""

import json
import random
import signal
import stat
from collections import Counter
from pathlib import Path

import pytest

import pointstamp as ps
from pointstamp.runtime import control
from tests.recovery.end_to_end.helpers import lines_of, pointstamp, release
from tests.recovery.processes import is_mid_run, newest

RUN = "tests.moves.flows:counting --input in=words.txt --output counts=counts.jsonl --workers 2"


def keys(arguments, status=0):
    result = pointstamp(f"keys checkpoints {arguments}")
    assert result.exit_code == status, result.stderr
    return json.loads(result.stdout) if "--json" in arguments else result.output


@pytest.mark.slow
def test_a_job_is_commanded_killed_and_rebalanced_as_it_reads_a_file(spawn):
    """Every word is worker 0's at first."""
    vocabulary = [word for n in range(400) if ps.key_group(word := f"word{n}") < 512]
    words = random.Random(0).choices(vocabulary, k=150_000)
    Path("words.txt").write_text("\n".join(words))
    assert "holds no checkpoint" in keys("show", 2)

    process = spawn(f"{RUN} --epoch-size 5000")
    process.until(lambda: is_mid_run(newest()) and keys("show --json")["ranges"][0]["records"])
    assert [each["load"] for each in keys("show --json")["ranges"]] == pytest.approx([1, 0])
    assert all(0.4 < load < 0.6 for load in loads_by_worker(keys("balance --json")))
    assert "did not pause" in keys("split 1000")
    assert "with a pause of" in keys("merge 0-1023 --to 1")
    assert keys("move 900-950 --to 0 --json")["groups"] == 51
    assert "from 0 to 1, not 7" in keys("move 5 --to 7", 2)
    assert "such as 256-511" in keys("move 5.5 --to 1", 2)
    assert f"key group {ps.key_group('7')}, in range" in keys("find 7")
    assert keys("find 7 --literal --json")["group"] == ps.key_group(7)
    process.signal_all(signal.SIGKILL)
    process.wait()
    assert process.stderr.count("with a pause of") == 3
    assert "no job of this user's is running" in keys("balance", 2)
    assert [each["worker"] for each in keys("show --json")["ranges"]] == [1, 0, 1]

    process = spawn(f"{RUN} --epoch-size 5000 --rebalance --json")
    process.until(lambda: not is_as_left())
    release()
    assert process.wait() == 0, process.stderr
    figures = json.loads(process.stdout)
    assert figures["restarts"] == 0
    assert [move["cause"] for move in figures["moves"]] == ["skew"]
    assert all(0.4 < load < 0.6 for load in loads_by_worker(figures["moves"][0]))

    totals, expected = Counter(), []
    for first in range(0, len(words), 5000):
        totals.update(epoch := words[first : first + 5000])
        expected += [[word, totals[word]] for word in set(epoch)]
    assert sorted(map(json.loads, lines_of("counts.jsonl"))) == sorted(expected)


def is_as_left():
    return [each["first"] for each in keys("show --json")["ranges"]] == [0, 900, 951]


def loads_by_worker(move):
    return [sum(r["load"] for r in move["ranges"] if r["worker"] == each) for each in (0, 1)]


def test_the_socket_is_only_ever_in_a_private_folder(monkeypatch, caplog):
    monkeypatch.setattr(control, "_ROOT", Path())
    socket = control.ControlSocket("checkpoints", job=None)
    socket.open()
    (folder,) = Path().glob("pointstamp-*")
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    with pytest.raises(ps.MoveError, match="does not know that command"):
        control.ask_job("checkpoints", "stored")
    socket.close()
    assert not list(folder.iterdir())

    folder.chmod(0o755)
    socket.open()
    assert not list(folder.iterdir())
    assert "this user alone" in caplog.text
    assert "this user alone" in keys("balance", 2)
