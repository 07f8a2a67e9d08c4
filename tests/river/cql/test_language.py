"""What programs mean, where SQLite has nothing to say."""

import math
from fractions import Fraction
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pointstamp as ps
from pointstamp import river
from pointstamp.river.cql.operators.accumulators import FloatSum, Greatest
from pointstamp_checker import check
from tests.river.cql.running import run
from tests.simulation import simulate

HITS = """
logs : {origin : string; target : string} stream;
hits : {origin : string; count : int} stream =
    select istream(origin, count(origin)) from logs[range 300] where origin != target
"""
BARGAINS = """
select istream(*) from quotes[now], history
where quotes.ask<=history.low and quotes.ticker=history.ticker
"""
MARKET = """
quotes : {ticker : string; ask : int} stream;
history : {ticker : string; low : int} relation;
"""
QUOTES = [(1, "IBM", 10), (2, "IBM", 10), (2, "IBM", 30), (4, "IBM", 10), (4, "XYZ", 1)]
NUMBERS = "s : {n : int} stream;"


def test_the_first_query_counts_instants_at_which_rows_only_expire():
    logs = [[(1, "a", "b"), (2, "a", "c"), (2, "b", "b")], [(10**15, "a", "b")]]
    expected = [(1, "a", 1), (2, "a", 2), (302, "a", 1), (10**15, "a", 1)]
    assert run(HITS, workers=2, logs=logs)["hits"] == expected


def test_the_second_query_waits_for_all_of_its_relation():
    result = run(MARKET + BARGAINS, quotes=[QUOTES], history=[[("ABC", 5)], [], [("IBM", 20)]])
    assert result["result"] == [(1, "IBM", 10, "IBM", 20), (4, "IBM", 10, "IBM", 20)]


def test_the_second_query_runs_alone_on_files(tmp_path):
    files = {name: tmp_path / f"{name}.csv" for name in ("quotes", "history", "result")}
    files["quotes"].write_text("time,ticker,ask\n1,IBM,9.5\n2,IBM,100\n")
    files["history"].write_text("ticker,low,Time\nIBM,200,3\nIBM,20,\n")
    (tmp_path / "bargains.cql").write_text(BARGAINS)
    result = files.pop("result")
    ps.run(str(tmp_path / "bargains.cql"), files, {"result": result})
    assert result.read_text() == "time,ask,ticker,low,history_ticker\n1,9.5,IBM,20.0,IBM\n"


@pytest.mark.parametrize("declarations", [MARKET, ""])
def test_a_relations_row_holds_from_its_time(declarations):
    history = [{"time": 2, "ticker": "IBM", "low": 40}, {"ticker": "XYZ", "low": 1}]
    quotes = [dict(zip(("time", "ticker", "ask"), each, strict=True)) for each in QUOTES]
    result = run(declarations + BARGAINS, workers=3, quotes=[quotes], history=[history])["result"]
    assert [time for time, *_ in result] == [2, 2, 4, 4]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [("n : int", [(3, 1), (5, 3)]), ("n : int; time : string", [(0, 3)])],
)
def test_a_relations_time_is_a_mere_field_if_it_is_declared(fields, expected):
    rows = [{"time": "5", "n": 2}], [{"time": "3", "n": 1}]
    text = f"r : {{{fields}}} relation; select istream(sum(n)) from r"
    assert run(text, r=list(rows))["result"] == expected


def test_a_relations_row_is_not_lost_behind_a_watermark():
    with pytest.raises(ps.PointstampError, match="declare it as a stream"):
        run("r : {n : int} relation; select n from r", r=[[ps.Watermark(5)], [(1,)]])


def test_a_stream_of_changes_makes_a_relation_whose_rows_go():
    text = """s : {change : int; n : int} stream;
        select n from s group by n having sum(change) > 0"""
    changes = [(1, 1, 7), (2, 1, 8), (4, -1, 7)]
    assert run(text, s=[changes])["result"] == changes


def test_no_name_of_an_input_is_taken_by_the_translation():
    text = (
        "instants : {n : int} stream; periods : {m : int} stream; select * from instants, periods"
    )
    assert run(text, instants=[[(1, 2)]], periods=[[(1, 3)]])["result"] == [(1, 2, 3)]


def test_a_job_resumes_on_another_number_of_workers(tmp_path):
    flow, path = river.from_text(HITS, "cql"), tmp_path / "hits.csv"
    checkpoints = {"checkpoint_dir": tmp_path / "checkpoints", "checkpoint_every": 0.1}
    start = partial(ps.start, flow, {}, {"hits": path}, **checkpoints)
    with start(workers=2) as job:
        job.input("logs").send_epoch([(1, "a", "b"), (2, "a", "b")])
        job.probe("hits").wait(0)
        job.stop()
    with start(workers=1) as job:
        job.input("logs").send_epoch([(2, "a", "c"), (302, "b", "b")])
    assert sorted(path.read_text().split()) == ["1,a,1", "2,a,3", "302,a,2", "time,origin,count"]


def test_a_program_is_checked_on_samples_that_are_made_up():
    flow = river.from_text(HITS.replace("hits :", "@Parallel hits :"), "cql")
    assert check(flow, crashes=1, seed=1, schedules=4)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("select n from s where n > 1", [(1, 3), (1, 2), (4, 7)]),
        ("SELECT IStream(Sum(n)) FROM s[RANGE 1 Second]", [(1, 6), (3, None), (4, 7)]),
        ("select istream(n) from s[rows 1]", [(1, 2), (4, 7)]),
        ("select istream(n) from (select n from s where n < 7)[rows 1]", [(1, 2)]),
        ("select istream(n) from (select rstream(n) from s[range 0 slide 2])[now]", [(4, 7)]),
        ("select n from s[now] where n < 3 and n != 2", [(1, 1, 1), (2, -1, 1)]),
        ("select istream(n % 2, count(*) * 2) from s", [(1, 0, 2), (1, 1, 4), (4, 1, 6)]),
        ("select istream(n / 3 as k) from s group by k having k > 0", [(1, 1), (4, 2)]),
        ("select istream(n / 3, max(n)) from s group by 1 having min(n) = 1", [(1, 0, 2)]),
        ("select rstream(distinct n > 0) from s[now]", [(1, True), (4, True)]),
        (
            "select dstream(n) from s[rows 1] union select istream(n) from s where n > 2",
            [(1, 3), (4, 2), (4, 7)],
        ),
        (
            "select n from s where n = 1 union all select 0.5 from s where n = 7",
            [(1, 1.0), (4, 0.5)],
        ),
        (
            "select 1 / 0, 1.0 / 0, sqrt(-n), int('x'), exp(1e9) from s where n = 7",
            [(4, None, None, None, None, None)],
        ),
        ("select '\"); import os #' /* so */ from s where n = 7 -- on", [(4, '"); import os #')]),
    ],
)
def test_a_query(query, expected):
    result = run(NUMBERS + query, s=[[(1, 3), (1, 1)], [(1, 2), (4, 7)]])
    assert result["result"] == sorted(expected)


def test_which_queries_are_outputs():
    text = """view hidden = select n from s; shown = select n from hidden;
        read = select n from shown[now]; unread = select n from read"""
    assert set(run(NUMBERS + text, s=[[]])) == {"s.late", "shown", "unread"}


def test_a_stream_may_declare_its_time_to_read_it():
    text = "s : {n : int; time : int} stream; select time * 2 from s"
    assert run(text, s=[[(5, 21)]])["result"] == [(21, 42)]


def test_a_program_of_relations_alone_has_the_instant_0():
    text = "r : {n : int} relation; select sum(n) from r"
    assert run(text, r=[[(1,)], [(2,)]])["result"] == [(0, 1, 3)]


def test_a_record_out_of_order_is_set_aside_unless_the_delay_allows_for_it():
    text = "param lag = 0; s : {n : int} stream delay lag; select n from s"
    epochs = [[(5, 1)], [(3, 2), (6, 3)]]
    assert run(text, s=epochs) == {"result": [(5, 1), (6, 3)], "s.late": [(3, 2)]}
    assert run(text, params={"lag": 2}, s=epochs)["result"] == [(3, 2), (5, 1), (6, 3)]


def test_a_live_input_gives_each_instant_once_it_is_complete():
    flow = river.from_text(NUMBERS + "select dstream(n) from s[range 2]", "cql")
    result = simulate(flow, {"s": [[(1, 1)], [ps.Watermark(4)], [ps.Watermark(5)], [(9, 9)]]})
    assert result["result"] == {2: [(4, 1)]}


def test_lines_that_do_not_fit_are_kept_wherever_they_are():
    text = "s : {time : int; x : float; ok : bool} stream from separated(';'); select x, ok from s"
    lines = ["time;x;ok", ";1;1", "2;0.5;true;more", "", "3;;0", "1;1;1", "4;x;1", "5", "6;nan;1"]
    assert run(text, s=[lines]) == {
        "result": [(2, 0.5, True), (3, None, False), (6, None, True)],
        "s.late": ["1;1;1"],
        "s.malformed": ["4;x;1", "5", ";1;1", "time;x;ok"],
    }


def test_the_combined_log_format():
    text = """s : {user : string; target : string; agent : string} stream from common_log;
        select * from s"""
    line = '::1 - ann [02/Jan/1970:01:00:05 +0100] "GET /a?b HTTP/1.1" 200 5 "-" "curl (x; y)"'
    no_such_day = line.replace("02/Jan", "31/Feb")
    result = run(text, s=[[no_such_day, line]])
    assert result["result"] == [(86405, "ann", "/a?b", "curl (x; y)")]
    assert result["s.malformed"] == [no_such_day]


def test_floats_that_are_not_numbers_are_null_and_infinities_leave_no_trace():
    text = "s : {x : float} stream; select rstream(sum(x)) from s[range 1]"
    values = [math.inf, -math.inf, math.nan, 0.1, 0.2]
    result = run(text, s=[list(enumerate(values))])["result"]
    assert result == list(enumerate([math.inf, None, -math.inf, 0.1, 0.1 + 0.2]))


@settings(max_examples=30)
@given(*[st.lists(st.floats(-1e300, 1e300), min_size=1)] * 2)
def test_a_sum_of_floats_is_the_exact_one_rounded(staying, passing):
    total = FloatSum()
    for values, copies in [(passing, 1), (staying, 1), (passing, -1)]:
        for value in values:
            total.add(value, copies)
    assert total.result() == float(sum(map(Fraction, staying)))


def test_an_extreme_keeps_no_more_than_twice_what_its_window_holds():
    greatest = Greatest(int)
    for value in range(1000):
        greatest.add(value, 1)
        if value >= 10:
            greatest.add(value - 10, -1)
        assert greatest.result() == value
        assert len(greatest.heap) <= 22


@pytest.mark.parametrize(("copies", "gap"), [(1, 10**12), (201, 10**5)])
def test_rstream_refuses_a_gap_that_it_could_not_fill(copies, gap):
    with pytest.raises(ps.PointstampError, match="istream gives only what changes"):
        run(NUMBERS + "select rstream(n) from s", s=[[(0, 1)] * copies + [(gap, 2)]])
