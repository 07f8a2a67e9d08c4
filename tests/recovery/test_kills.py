"""The short form of the kill campaign, and proof that its checks can fail."""

import pytest

from tests.recovery.kill_workloads import generate
from tests.recovery.kills import campaign, tailing


@pytest.mark.timeout(300)
def test_kills_at_random_moments_lose_and_repeat_nothing(tmp_path):
    tally = campaign(tmp_path, kills=9, seed=1, scale=0.15, most_in_a_job=3)
    assert set(tally.jobs) == {"wordcount", "wordcount-rows", "components"}
    assert tally.mid_run > 0, tally


def test_the_reader_notices_a_byte_that_changes(tmp_path):
    path = tmp_path / "out.txt"
    path.write_text("a\n")
    with pytest.raises(AssertionError, match="withdrawn"), tailing(path):
        path.write_text("b\nc\n")


def test_the_oracles_notice_a_wrong_output(tmp_path):
    path = tmp_path / "out.csv"
    for workload in generate(tmp_path, seed=1, scale=0.001):
        rows = [f"{key},{value}" for key, value in workload.oracle(workload.records)]
        path.write_text("\n".join(["key,value", *rows]))
        workload.check(path, None)
        for wrong in rows[1:], [*rows, rows[0]]:
            path.write_text("\n".join(["key,value", *wrong]))
            with pytest.raises(AssertionError):
                workload.check(path, None)
