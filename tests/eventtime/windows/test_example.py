"""The `window` example, on files."""

from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pointstamp as ps

HEADER = "key,start,end,count,sum"


@pytest.fixture
def run_on(tmp_path):
    def run(text, name="events.csv", workers=1, **params):
        (tmp_path / name).write_text(text)
        outputs = {"totals": tmp_path / "totals.csv", "late": tmp_path / "late.csv"}
        ps.run("window", {"events": tmp_path / name}, outputs, params=params, workers=workers)
        header, *totals = outputs["totals"].read_text().splitlines()
        assert header == HEADER
        return sorted(totals), outputs["late"].read_text()

    return run


def test_keys_and_late_rows_stay_as_read_and_empty_values_are_as_in_sql(run_on):
    rows = ["007,1,5,a", "7,5,,b", "007,12,1,c", '007,03,4.50,"x,y"', "007,13,,"]
    totals, late = run_on(
        "\n".join(["start,count,sum,note", *rows]),
        key="start",
        time="count",
        value="sum",
        size="10",
    )
    assert totals == ["007,0,10,1,5", "007,10,20,2,1", "7,0,10,1,"]
    assert late == 'start,count,sum,note\n007,03,4.50,"x,y"\n'


def test_dates_in_any_zone(run_on, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Kolkata")
    times = ["2024-01-01T01:00:00+01:00", "2024-01-01T00:00:00Z", "2024-01-01 00:01:30"]
    text = "key,time,value\n" + "".join(f"a,{time},2\n" for time in times)
    assert run_on(text, kind="session", size="90s")[0] == [
        "a,2024-01-01T00:00:00Z,2024-01-01T00:01:30Z,2,4",
        "a,2024-01-01T00:01:30Z,2024-01-01T00:03:00Z,1,2",
    ]


def test_a_column_that_turns_to_fractions_after_a_million_rows(run_on):
    text = "key,time,value\n" + "007,1,1\n" * 1_000_000 + f"007,12,1.5\nb,12,{2**60 + 1}\nc,12,3\n"
    assert run_on(text, workers=2)[0] == [
        "007,0,10,1000000,1000000",
        "007,10,20,1,1.5",
        f"b,10,20,1,{2**60 + 1}",
        "c,10,20,1,3",
    ]


def test_one_column_as_key_and_value_and_a_sum_beyond_64_bits(run_on):
    most = 2**63 - 1
    text = f"n,time\n007,1\n007,2\n1.5,3\n,3\n{most},4\n{most},5\n"
    assert run_on(text, key="n", value="n")[0] == [
        ",0,10,1,",
        "007,0,10,2,14",
        "1.5,0,10,1,1.5",
        f"{most},0,10,2,{2 * most}",
    ]


def test_integer_and_fractional_sums_share_a_parquet_column(tmp_path):
    rows = [{"key": 1, "time": 11, "value": 2}], [{"key": 1, "time": 25, "value": 0.5}]
    params = {"kind": "sliding", "size": 10, "step": 10}
    ps.run("window", {"events": rows}, {"totals": tmp_path / "totals.parquet"}, params=params)
    assert sorted(pq.read_table(tmp_path / "totals.parquet")["sum"].to_pylist()) == [0.5, 2]


@pytest.mark.parametrize(
    ("time", "params", "cause"),
    [
        (
            "2024-01-01",
            {"size": 10},
            "line 2: column 'time' holds '2024-01-01', which is not an int",
        ),
        ("5", {"size": "10s"}, "line 2: column 'time' holds '5', which is not a date"),
        ("5", {"size": "1h", "delay": 5}, "delay is 5, but the times are dates, so give a unit"),
        ("5", {"kind": "sliding", "step": "1s"}, "step is '1s', but the times are integers"),
    ],
)
def test_times_and_durations_must_agree(run_on, time, params, cause):
    with pytest.raises(ps.InputError, match=cause):
        run_on(f"key,time,value\na,{time},1\n", **params)


@pytest.mark.parametrize(
    ("name", "text"), [("events.txt", "1 20 5\n"), ("events.jsonl", '["1", 20, 5]\n')]
)
def test_fields_without_names_are_key_time_and_value(run_on, name, text):
    assert run_on(text, name)[0] == ["1,20,30,1,5"]


def test_so_are_those_of_a_tuple():
    assert ps.run("window", {"events": [[("a", 20, 5)]]})["totals"] == {0: [("a", 20, 30, 1, 5)]}


def test_a_column_that_serves_twice_keeps_the_files_conventions(run_on):
    assert run_on("n;time\n1,5;1\n1,5;2\n", key="n", value="n")[0] == ['"1,5",0,10,2,3.0']
    assert run_on("day,value\n02/01/2024,1\n13/01/2024,2\n", key="day", time="day", size="1d")[
        0
    ] == [
        "02/01/2024,2024-01-02T00:00:00Z,2024-01-03T00:00:00Z,1,1",
        "13/01/2024,2024-01-13T00:00:00Z,2024-01-14T00:00:00Z,1,2",
    ]
    assert run_on("key,n\na,03\na,4\n", time="n", value="n")[0] == ["a,0,10,2,7"]
    with pytest.raises(ps.InputError, match=r"events.csv, line 3: column 'n' holds 'x'"):
        run_on("n,time\n1,1\nx,2\n", key="n", value="n")


def test_a_column_can_be_had_as_read_without_whole_rows(tmp_path):
    (tmp_path / "in.csv").write_text("at\n007\n")
    flow = ps.Dataflow()
    flow.events("in", {"at": int}, time="at", also_as_read=["at"]).output("out")
    assert ps.run(flow, {"in": tmp_path / "in.csv"})["out"] == {0: [(7, "007")]}


def test_parquet_decimals_are_summed_exactly(tmp_path):
    values = [Decimal("0.10"), Decimal("0.20")]
    table = pa.table({"key": ["a", "a"], "time": [1, 2], "value": values})
    pq.write_table(table, tmp_path / "in.parquet")
    totals = ps.run("window", {"events": tmp_path / "in.parquet"})["totals"]
    assert totals == {0: [("a", 0, 10, 2, Decimal("0.30"))]}


def test_a_sum_beyond_64_bits_is_a_number_in_json(tmp_path):
    rows = [("a", 1, 2**63 - 1), ("a", 2, 2**63 - 1)]
    ps.run("window", {"events": [rows]}, {"totals": tmp_path / "totals.jsonl"})
    assert (tmp_path / "totals.jsonl").read_text().count(f" {2**64 - 2}") == 1


@pytest.mark.parametrize("kind", ["tumbling", "session"])
def test_a_step_that_would_be_ignored_is_refused(run_on, kind):
    with pytest.raises(ps.InputError, match="step is for kind=sliding"):
        run_on("key,time,value\n", kind=kind, step="5")


@pytest.mark.parametrize("step", ["soon", "", 0])
def test_junk_as_a_step_is_refused(run_on, step):
    with pytest.raises(ps.InputError, match="step"):
        run_on("key,time,value\n", kind="sliding", step=step)


def test_an_allowance_revises_totals():
    epochs = [[("a", 1, 5), ("a", 12, 2)], [("a", 9, 1)], []]
    result = ps.run("window", {"events": epochs}, params={"allowance": 5, "idle_after": "30s"})
    assert result["totals"][1] == [("a", 0, 10, 2, 6, 1, False)]
