"""Numbers and dates as people write them."""

import csv
import datetime
import decimal
import json
import time

import duckdb
import pyarrow as pa
import pytest

from pointstamp import File
from tests.io.drive import read, refusal, saved
from tests.io.test_layouts import piped, written, zipped

DAYS = [datetime.datetime(2024, 1, 2) + datetime.timedelta(hours=173 * n) for n in range(30)]


def column(folder, values, separator=",", store=saved):
    rows = [["n", "x"], *enumerate(values)]
    return store(folder, "a.csv", written(rows, delimiter=separator, quoting=csv.QUOTE_MINIMAL))


def values_of(path, kind, **options):
    return [value for _, value in sorted(read(path, {"n": int, "x": kind}, **options))]


@pytest.mark.usefixtures("any_block_size")
@pytest.mark.parametrize("separator", ",;")
@pytest.mark.parametrize(
    ("texts", "kind", "expected"),
    [
        (["1.234", "1,234", "12,5", ""], float, [1234, 1.234, 12.5, None]),
        (["1.234", "1,234", "12.5", "inf"], float, [1.234, 1234, 12.5, float("inf")]),
        (["1\u202f234,5", "\u22120,125", "1,5E+03"], float, [1234.5, -0.125, 1500]),
        (["1,234", "1,234,567", "12,34,567", "12.0"], int, [1234, 1234567, 1234567, 12]),
        (["1'234", "+5"], int, [1234, 5]),
        (["1.234,50"], pa.decimal128(8, 2), [decimal.Decimal("1234.50")]),
    ],
)
def test_one_value_settles_the_decimal_mark(separator, texts, kind, expected, tmp_path):
    assert values_of(column(tmp_path, texts, separator), kind, readers=3) == expected


@pytest.mark.parametrize(
    ("text", "separator", "by_point", "by_comma"),
    [("1,234", ",", 1234, 1.234), ("1,234", ";", 1234, 1.234), ("1.234", ";", 1.234, 1234)],
)
def test_a_doubtful_number_needs_its_option(text, separator, by_point, by_comma, tmp_path):
    path = column(tmp_path, ["7", text], separator)
    message = refusal(path, {"x": float}, dead_letters=True)
    assert "line 3: " in message
    assert "decimal=point or decimal=comma" in message
    assert values_of(File(path, decimal="point"), float) == [7, by_point]
    assert values_of(File(path, decimal="comma"), float) == [7, by_comma]


def test_a_comma_file_with_three_decimals_is_not_in_doubt(tmp_path):
    assert values_of(column(tmp_path, ["1.234"]), float) == [1.234]
    assert "decimal=point" in refusal(column(tmp_path, ["1.000"]), {"x": int})


@pytest.mark.parametrize("texts", [["12,5", "12.5"], ["1.234"] * 20_000 + ["12,5"]])
def test_a_comma_that_comes_too_late_or_is_contradicted_settles_nothing(texts, tmp_path):
    assert "decimal=comma" in refusal(column(tmp_path, texts, "\t"), {"x": float}, readers=2)


@pytest.mark.parametrize("text", ["1,23,4", "1.2.3", "1 2", "12,5 kg"])
def test_badly_grouped_digits_are_no_number(text, tmp_path):
    message = refusal(File(column(tmp_path, [text]), decimal=","), {"x": float})
    assert f"holds {text!r}" in message
    assert "1234.5" not in message  # Such a file could not hold that example either.


@pytest.mark.parametrize("store", [saved, zipped])
@pytest.mark.parametrize("readers", [1, 3])
def test_the_last_row_can_settle_the_first(store, readers, tmp_path, set_block_size):
    set_block_size(40_000)
    rows = "".join(f"{n};1.{n % 1000:03};0{n % 9 + 1}/02/2024\n" for n in range(8000))
    text = f"n;x;day\n{rows}8000;0,5;13/02/2024"
    expected = duckdb.execute(
        "from read_csv(?, delim=';', decimal_separator=',', dateformat='%d/%m/%Y', header=true,"
        "columns={n: int, x: double, day: date})",
        [str(saved(tmp_path, "oracle.csv", text.replace(".", "")))],
    ).fetchall()
    columns = {"n": int, "x": float, "day": datetime.date}
    assert sorted(read(store(tmp_path, "a.csv", text), columns, readers=readers)) == expected


@pytest.mark.parametrize(
    "pattern",
    [
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%d.%m.%Y, %H:%M:%S",
        "%Y/%m/%d %H:%M:%S.%f",
        "%Y-%m-%d %H:%M:%S UTC",
        "%d %b %Y %H:%M",
        "%d-%b-%Y %H:%M",
        "%A, %B %d, %Y %I:%M%p",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%d/%b/%Y:%H:%M:%S %z",
    ],
)
def test_what_strftime_writes_reads_back(pattern, tmp_path):
    zone = datetime.timezone(datetime.timedelta(hours=-5.5 * ("%z" in pattern)))
    moments = [day.replace(tzinfo=zone) for day in DAYS]
    path = column(tmp_path, [moment.strftime(pattern) for moment in moments])
    assert values_of(path, datetime.datetime) == moments


def test_a_doubtful_date_needs_its_option(tmp_path):
    path = column(tmp_path, ["2024-03-04", "01/02/2024"])
    message = refusal(path, {"x": datetime.date})
    assert "line 3: " in message
    assert "dates=day-first or dates=month-first" in message
    assert values_of(File(path, dates="day-first"), datetime.date)[1] == datetime.date(2024, 2, 1)
    assert values_of(File(path, dates="month-first"), datetime.date)[1] == datetime.date(2024, 1, 2)


@pytest.mark.usefixtures("any_block_size")
def test_a_value_reads_the_same_whatever_its_neighbours_are(tmp_path):
    moments = values_of(column(tmp_path, ["2024-01-31T10", "31 Jan 2024 10:00"]), datetime.datetime)
    assert moments == [datetime.datetime(2024, 1, 31, 10, tzinfo=datetime.UTC)] * 2


def test_a_pipe_settles_nothing(tmp_path):
    path = column(tmp_path, ["31/01/2024"], store=piped)
    assert "dates=day-first" in refusal(path, {"x": datetime.date})


@pytest.mark.parametrize(
    ("text", "option", "hint"),
    [
        ("31/01/24", "%d/%m/%y", "%d/%m/%y"),
        ("45322", "spreadsheet", "dates=spreadsheet"),
        ("1706659200", "unix", "dates=unix"),
    ],
)
def test_other_spellings_need_their_option(text, option, hint, tmp_path):
    path = column(tmp_path, [text])
    assert hint in refusal(path, {"x": datetime.date})
    assert values_of(File(path, dates=option), datetime.date) == [datetime.date(2024, 1, 31)]


@pytest.mark.parametrize(
    "text", ["31/02/2024", "01/13/2024", "1 Foo 2024", "Jan 2024", "2024-01-31 10:00"]
)
def test_no_date_is_mended_or_completed(text, tmp_path):
    path = File(column(tmp_path, [text]), dates="day-first")
    assert f"line 2: column 'x' holds {text!r}" in refusal(path, {"x": datetime.date})


def test_json_and_text_have_the_same_spellings(tmp_path):
    rows = [["01.02.2024", "1,234"], ["13.02.2024", "2,5"]]
    columns = {"day": datetime.date, "x": float}
    expected = [(datetime.date(2024, 2, 1), 1.234), (datetime.date(2024, 2, 13), 2.5)]
    assert read(saved(tmp_path, "a.jsonl", "\n".join(map(json.dumps, rows))), columns) == expected
    assert read(saved(tmp_path, "a.txt", "\n".join(map(" ".join, rows))), columns) == expected


def test_a_number_of_json_is_not_respelled(tmp_path):
    path = File(saved(tmp_path, "a.jsonl", '[1.234]\n["1.234"]\n[5]'), decimal="comma")
    assert read(path, {"x": float}) == [(1.234,), (1234,), (5,)]


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Kolkata"])
def test_instants_do_not_depend_on_the_local_zone(zone, tmp_path):
    texts = ["2024-01-01T01:00:00+01:00", "2024-01-01T00:00:00Z", "2024-01-01 00:00", "1 Jan 2024"]
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TZ", zone)
            time.tzset()
            moments = values_of(column(tmp_path, texts), datetime.datetime)
    finally:
        time.tzset()
    assert moments == [datetime.datetime(2024, 1, 1, tzinfo=datetime.UTC)] * 4
