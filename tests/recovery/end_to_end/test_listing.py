"""`pointstamp checkpoints`, and the collection of old ones."""

import json
from pathlib import Path

from tests.recovery.end_to_end import flows
from tests.recovery.end_to_end.helpers import files_in, own_workers, pointstamp, start
from tests.recovery.processes import newest


def listed():
    result = pointstamp("checkpoints checkpoints --json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)["checkpoints"]


def test_a_running_job_is_listed_and_its_old_checkpoints_are_collected():
    with start(flows.applying(flows.RunningCount), checkpoint_every=0.001) as job:
        for epoch in range(40):
            if epoch == 20:
                own_workers()[0].kill()
            job.input("in").send_epoch(["a"])
            assert listed(), "also while the job commits and deletes"
            job.probe("out").wait(epoch)
        latest = listed()[-1]
        assert (latest["inputs"], latest["outputs"]) == ({"in": 40}, {"out": 40})
        assert (latest["operators"], latest["finished"]) == (["subject"], False)
    assert job.wait()["out"] == {epoch: [("a", epoch + 1)] for epoch in range(40)}

    (only,) = listed()
    assert only["number"] > 40
    names = {path.name for path in Path("checkpoints").iterdir()}
    claims = {"claim-00000001", "claim-00000002"}
    assert names == {f"manifest-{only['number']:08d}", *claims, *newest().objects}
    assert only["objects"] < 8

    before = files_in("checkpoints")
    text = pointstamp("checkpoints checkpoints").stdout
    for phrase in "run 2: verified", "input 'in' is closed", "the job has finished":
        assert phrase in text
    assert files_in("checkpoints") == before


def test_folders_without_checkpoints():
    Path("empty").mkdir()
    assert pointstamp("checkpoints empty").stdout == "empty holds no checkpoint\n"
    assert pointstamp("checkpoints .").exit_code == 2
    assert pointstamp("checkpoints absent").exit_code == 2
