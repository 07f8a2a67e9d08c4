"""Columns of open types are read by the file's own conventions."""

import json
import numbers
from datetime import UTC, datetime, timedelta
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pointstamp as ps
from pointstamp.batches import as_rows
from pointstamp.io.intake.columns import AS_READ, rows_as_read
from pointstamp.io.intake.declaration import Intake
from pointstamp.io.intake.numbering import Numberer
from pointstamp.io.paths import source_for
from pointstamp.io.reading.bad_rows import are_dead_letters
from pointstamp.io.reading.spelling import Spelling
from tests.intake.jobs import everything
from tests.io.drive import saved

MOMENT = pa.timestamp("us", "UTC")
LARGE = 2**53 + 1


def read(path, at=None, dead_letters=False, columns=None):
    """The declared values, the rows as read, and the lines of the dead letters."""
    columns = columns or {"key": object, "at": at or pa.int64(), "value": numbers.Real}
    intake = Intake(columns, late_as_read=object in columns.values(), time="at")
    source = source_for(path).setting_aside() if dead_letters else source_for(path)
    numberer, rows, whole, lines = Numberer("in", intake), [], [], []
    for item in source.read(ps.SourceContext("in", intake.schema, True, _intake=intake)):
        for batch in numberer.number(item) if isinstance(item, pa.RecordBatch) else ():
            if are_dead_letters(batch):
                lines += batch["line"].to_pylist()
                continue
            rows += [tuple(row.values()) for row in batch.select(list(columns)).to_pylist()]
            whole += as_rows(rows_as_read(batch[AS_READ])) if intake.late_as_read else []
    return rows, whole, lines


def test_a_file_is_read_by_its_own_conventions(tmp_path):
    text = "Sales\n\nKEY;At;Value;note\n007;01/02/2024;1,5;x\nb;13/02/2024 10:30;2;y\n"
    rows, whole, _ = read(saved(tmp_path, "in.csv", text), MOMENT)
    assert rows == [
        ("007", datetime(2024, 2, 1, tzinfo=UTC), 1.5),
        ("b", datetime(2024, 2, 13, 10, 30, tzinfo=UTC), 2),
    ]
    assert whole[0] == {"key": "007", "at": "01/02/2024", "value": "1,5", "note": "x"}


def test_options_settle_what_the_file_does_not(tmp_path):
    path = saved(tmp_path, "in.tsv", "key\tat\tvalue\na\t01/02/2024\t1,234\n")
    with pytest.raises(ps.InputError, match=r"line 2: .*dates=day-first"):
        read(path, MOMENT)
    rows, _, _ = read(ps.File(path, dates="month-first", decimal="comma"), MOMENT)
    assert rows == [("a", datetime(2024, 1, 2, tzinfo=UTC), 1.234)]


BAD_THIRD_LINES = {
    "value.csv": ("key,at,value\na,1,1\nb,2,much\nc,3,2.5\n", "'value' holds 'much'"),
    "time.csv": ("key,at,value\na,1,1\nb,,2\nc,3,2.5\n", "'at' is empty"),
    "wide.csv": (f"key,at,value\na,1,1\nb,2,{2**64 + 1}\nc,3,2.5\n", "not an integer"),
    "time.jsonl": ('["a",1,1]\n\n{"key":"b","at":null,"value":2}\n["c",3,2.5]\n', "'at' is empty"),
    "key.jsonl": ('["a",1,1]\n\n{"key":"b","value":2}\n["c",3,2.5]\n', "no key 'at'"),
    "far.csv": (f"key,at,value\na,1,1\nb,{-(2**62)},2\nc,3,2.5\n", r"limit of 2\*\*62"),
    "kind.jsonl": ('["a",1,1]\n\n[7,2,2]\n["c",3,2.5]\n', "holds 7, but its first value is text"),
    "case.jsonl": ('["a",1,1]\n\n{"key":"b","at":2,"Value":2}\n["c",3,2.5]\n', "no key 'value'"),
    "value.txt": ("a 1 1\n\nb 2 much\nc 3 2.5\n", "'value' holds 'much'"),
}


@pytest.mark.parametrize("name", BAD_THIRD_LINES)
def test_a_bad_row_is_placed_or_set_aside(tmp_path, name):
    text, cause = BAD_THIRD_LINES[name]
    path = saved(tmp_path, name, text)
    with pytest.raises(ps.InputError, match=f"line 3: .*{cause}"):
        read(path)
    rows, _, lines = read(path, dead_letters=True)
    assert (rows, lines) == ([("a", 1, 1), ("c", 3, 2.5)], [3])


@pytest.mark.parametrize("value", [pa.int64(), numbers.Real])
def test_an_empty_time_is_placed_in_parquet(tmp_path, value):
    pq.write_table(pa.table({"AT": [1, None], "value": [1, 2]}), tmp_path / "in.parquet")
    with pytest.raises(ps.InputError, match=r"row 2: .*'at' is empty"):
        read(tmp_path / "in.parquet", columns={"at": pa.int64(), "value": value})


def test_a_missing_column_is_refused_even_without_rows(tmp_path):
    pq.write_table(pa.table({"key": [], "at": []}), tmp_path / "in.parquet")
    for path in saved(tmp_path, "in.csv", "key,at\n"), tmp_path / "in.parquet":
        with pytest.raises(ps.InputError, match="no column 'value'"):
            read(path)


@pytest.mark.parametrize("ending", [".csv", ".jsonl"])
def test_a_large_integer_among_floats_is_unchanged(tmp_path, ending):
    rows = [("a", at, value) for at, value in enumerate([0.5, LARGE, -LARGE, 1e300, 3, None])]
    lines = [json.dumps(row) for row in rows]
    if ending == ".csv":
        lines = ["key,at,value", *(f"{key},{at},{value or ''}" for key, at, value in rows)]
    assert read(saved(tmp_path, f"in{ending}", "\n".join(lines)))[0] == rows


def test_dead_letters_leave_a_job_beside_its_events(tmp_path):
    flow = ps.Dataflow()
    columns = {"at": int, "value": numbers.Real}
    flow.events("in", columns, time="at", late_as_read=True).values().output("kept")
    path = saved(tmp_path, "in.csv", "at,value\n5,1\n,2\n4,3\n6,4\n")
    result = ps.run(flow, {"in": path}, {"in.dead-letters": tmp_path / "bad.jsonl"}, workers=2)
    assert sorted(everything(result["kept"])) == [(5, 1), (6, 4)]
    assert everything(result["in.late"]) == [{"at": "4", "value": "3"}]
    assert json.loads((tmp_path / "bad.jsonl").read_text())["line"] == 3


@pytest.mark.parametrize(
    ("pattern", "option"),
    [
        ("%d/%m/%Y %H:%M:%S", "day-first"),
        ("%m/%d/%Y %I:%M:%S %p", "month-first"),
        ("%d/%b/%Y:%H:%M:%S %z", None),
        ("%d.%m.%Y %H:%M", "day-first"),
        ("%d/%m/%y %H:%M:%S", "%d/%m/%y %H:%M:%S"),
        ("%d/%m/%y %H:%S:%M", "%d/%m/%y %H:%S:%M"),
    ],
)
def test_many_times_are_read_as_strptime_reads_each(pattern, option):
    random, start = Random(0), datetime(2024, 2, 28, tzinfo=UTC)
    moments = [start + timedelta(seconds=random.randrange(200_000)) for _ in range(300)]
    texts = [moment.strftime(pattern) for moment in moments]
    spelling = Spelling(ps.File("", dates=option))
    found = spelling.parse(pa.array([*texts, ""]), pa.field("at", MOMENT)).to_pylist()
    expected = [datetime.strptime(text, pattern).replace(tzinfo=UTC) for text in texts]
    assert found == [*expected, None]


@pytest.mark.parametrize(
    ("time", "size", "advice"),
    [("2024-01-01T00:00:00Z", "10", "need a unit"), ("12", "10s", "have no unit")],
)
def test_times_of_the_other_kind_get_advice_on_durations(tmp_path, time, size, advice):
    (tmp_path / "events.csv").write_text(f"key,time,value\na,{time},1\n")
    with pytest.raises(ps.InputError, match=f"line 2.*{advice}"):
        ps.run("window", {"events": tmp_path / "events.csv"}, params={"size": size})


def jsonl(folder, rows):
    return saved(folder, "in.jsonl", "\n".join(map(json.dumps, rows)))


@pytest.mark.parametrize("before", [1, 30_000])
def test_a_json_key_has_one_type_wherever_batches_end(tmp_path, before):
    path = jsonl(tmp_path, [[1, 0, 0]] * before + [[1.5, 0, 0], [True, 0, 0], [2.0, 0, 0]])
    rows, _, lines = read(path, dead_letters=True)
    assert {repr(key) for key, _, _ in rows} == {"1", "2"}
    assert lines == [before + 1, before + 2]
    rows, _, _ = read(jsonl(tmp_path, [[None, 0, 0], [1.5, 0, 0]] + [[1, 0, 0]] * before))
    assert {repr(key) for key, _, _ in rows} == {"None", "1.5", "1.0"}


def test_a_missing_number_is_null_unless_no_row_has_it(tmp_path):
    rows = [{"key": "a", "at": 1}, {"key": "a", "at": 2, "value": 3}]
    assert read(jsonl(tmp_path, rows))[0] == [("a", 1, None), ("a", 2, 3)]
    with pytest.raises(ps.InputError, match="line 1: there is no key 'value'"):
        read(jsonl(tmp_path, rows[:1]))


@pytest.mark.parametrize(
    ("text", "microsecond"),
    [
        ("2024-01-03T10:00:05.999999999Z", 999_999),
        ("2024-01-03 11:00:05.1234567+01:00", 123_456),
        ("3 Jan 2024 10:00:05,123456789012", 123_456),
        ("20240103T100005Z", 0),
        ("20240103T110005.1234567+0100", 123_456),
        ("Wed Jan  3 10:00:05 2024", 0),
        ("Wed Jan 03 10:00:05 UTC 2024", 0),
        ("Wed Jan 03 12:00:05 +0200 2024", 0),
        ("2024-01-03T10:00:05Z\u00a0", 0),
    ],
)
def test_a_time_is_read_alone_and_among_others(tmp_path, text, microsecond):
    expected = datetime(2024, 1, 3, 10, 0, 5, microsecond, UTC)
    for above in "", "a\t2024-01-01T00:00:00Z\t1\n":
        path = saved(tmp_path, "in.tsv", f"key\tat\tvalue\n{above}b\t{text}\t2\u00a0\n")
        assert read(path, MOMENT)[0][-1] == ("b", expected, 2)


@pytest.mark.parametrize("zone", [None, "+05:30"])
def test_nanoseconds_are_rounded_down_also_before_1970(tmp_path, zone):
    times = pa.array([-1, 1999], pa.timestamp("ns", zone))
    pq.write_table(pa.table({"at": times}), tmp_path / "in.parquet")
    rows, _, _ = read(tmp_path / "in.parquet", columns={"at": MOMENT})
    start, microsecond = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
    assert rows == [(start - microsecond,), (start + microsecond,)]
