"""The short form of the soak, which counts beats and not minutes, and proof that it can fail."""

import pytest

from tests.recovery.kills import EVERYTHING, WORKER
from tests.soak import sales
from tests.soak.gauges import Trend
from tests.soak.soaking import Soak


@pytest.mark.slow
def test_the_output_is_exact_and_a_planted_leak_is_found_where_it_is(tmp_path):
    shape = {"workers": 2, "beat_seconds": 0, "beat_records": 500, "mode": "snapshot"}
    with Soak(tmp_path, seed=1, leak=True, **shape) as soak:
        for victim in None, EVERYTHING, WORKER:
            soak.beat(victim)
        soak.calm(range(8))
        assert soak.finish() > 1000
    assert soak.kills[EVERYTHING] and soak.kills[WORKER]
    growing = {(trend.whose, trend.gauge) for trend in soak.trends() if not trend.is_flat}
    assert ("the workers, nothing killed", "descriptors") in growing
    assert ("the workers, nothing killed", "Python objects") in growing
    assert ("the supervisor, nothing killed", "threads") not in growing


def test_the_rule_passes_a_warm_up_and_teeth_but_not_a_slow_rise():
    def is_flat(reading):
        return Trend("", "resident MiB", list(map(reading, range(200)))).is_flat

    assert is_flat(lambda beat: 100 + min(beat, 40) + beat % 10 * 5)
    assert not is_flat(lambda beat: 100 + beat / 8)


def test_the_oracle_notices_a_lost_or_repeated_row(tmp_path):
    (tmp_path / "sales.csv").write_text(
        "number,user,at,amount\n0,1,10,70\n1,1,3009,2\n2,1,6009,5\n"
    )
    expected = sales.expected_rows(tmp_path / "sales.csv")
    assert expected == {
        "windows": [(1, 0, 5000, 2, 72), (1, 5000, 10_000, 1, 5)],
        "visits": [(1, 6009, 72), (1, 9009, 5)],
        "digits": [(0, 7)],
    }
    for wrong in "", "0,7\n0,7\n":
        (tmp_path / "digits.csv").write_text(f"number,digit\n{wrong}")
        with pytest.raises(AssertionError, match="lacks"):
            sales.check(tmp_path / "digits.csv", expected["digits"])
