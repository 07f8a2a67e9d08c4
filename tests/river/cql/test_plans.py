"""The operators and annotations that a program gets."""

import pytest

from pointstamp import key_group, river
from pointstamp.batches import isolated
from pointstamp.river.cql import feeding
from pointstamp.river.cql.periods import Period
from pointstamp.river.cql.translation import translate
from pointstamp.river.layout import lay_out
from pointstamp.river.queues import Parcel
from pointstamp.river.stations import Station
from pointstamp.syntax.source import Source
from tests.river.cql.running import run

INPUTS = "s : {a : int; b : int} stream; r : {a : int; c : int} relation;"


def annotations(text):
    program = translate(Source.of(INPUTS + text), {})
    return {each.name: each.annotations for each in program.operators}


def test_a_window_with_istream_is_the_two_operators_that_are_proved():
    assert list(annotations("q = select istream(*) from s[range 5]")) == ["q.range5", "q.istream"]


def test_a_selection_goes_beneath_its_window():
    names = annotations("q = select istream(a) from s[range 5] where b > 0")
    assert list(names) == ["q.select", "q.range5", "q.istream"]


def test_now_with_rstream_keeps_nothing_of_the_stream():
    names = annotations("q = select rstream(s.*, r.*) from s[now], r where s.a = r.a")
    assert list(names) == ["q.lookup"]


def test_joins_are_ordered_so_that_each_has_a_key():
    found = annotations("q = select x.b from s x, s y, r where x.a = r.a and r.c = y.b")
    assert [found[name].keys.fields for name in ("q.join", "q.join.2")] == [("a",), ("c",)]


def key_groups(text):
    """By statement."""
    sites = lay_out(river.from_text(INPUTS + text, "cql").program)
    return {site.unit.names[0].partition(".")[0]: key_group(site.key) for site in sites}


def test_a_statement_is_fused():
    found = annotations("view v = select a from s; p = select istream(a + 1) from v[range 1]")
    assert [each.fuse for each in found.values()] == ["v", "p", "p", "p"]


LIGHT = "select a from s where b = 1"
HEAVY = "select istream(a, count(*)) from s[range 9] group by a"


@pytest.mark.parametrize("place", range(3))
def test_a_heavy_query_has_one_of_two_workers_to_itself_wherever_it_is_written(place):
    texts = [f"x = {LIGHT};", f"y = {LIGHT};"]
    texts.insert(place, f"heavy = {HEAVY};")
    found = key_groups("".join(texts))
    assert found["heavy"] < 512 <= min(found["x"], found["y"])


def test_stated_groups_overrule_the_costs():
    together = key_groups(f"@Group(g) p = {HEAVY}; @Group(g) q = {HEAVY}")
    assert together["p"] == together["q"]
    apart = key_groups(f"@Group(g) p = {LIGHT}; @Group(h) q = {LIGHT}")
    assert apart == {"p": 0, "q": 512}


def test_a_join_of_summaries_is_not_worth_dividing():
    views = "view v = select a, sum(b) as n from s; view w = select a, sum(c) as m from r;"
    found = annotations(f"{views} q = select n from v, w where v.a = w.a and n < m")
    assert not any(each.parallel for each in found.values())


def test_the_periods_of_one_epoch_travel_one_by_one(monkeypatch):
    lengths, on_batch = [], Station.on_batch

    def noting(station, port, batch, time):
        lengths.append(len(batch))
        on_batch(station, port, batch, time)

    monkeypatch.setattr(Station, "on_batch", noting)
    monkeypatch.setattr(feeding, "_PERIOD_ROWS", 2)
    rows = [(time, time, 0) for time in range(20)]
    found = run(f"{INPUTS} q = select istream(a) from s[now]", workers=2, s=[rows], r=[[]])
    assert found["q"] == [(time, time) for time in range(20)]
    assert len(lengths) >= 10
    assert set(lengths) == {1}


def test_readers_on_one_worker_share_a_period_and_a_parcels_items():
    period = Period(0, 1, [(0, ("a",), 1)])
    assert isolated([period])[0] is period
    parcel = Parcel(0, 0, [period])
    (copy,) = isolated([parcel])
    assert copy == parcel
    assert copy.items is not parcel.items
    assert copy.items[0] is period


def test_a_join_that_tests_pairs_is_parallel():
    found = annotations("q = select b from s, r where s.a = r.a and b < c")
    assert [name for name, each in found.items() if each.parallel] == ["q.join"]


def test_stated_annotations_are_granted_and_change_no_result():
    query = "q = select istream(a, b, count(*)) from s[range 2] where b > 0"
    text = f"{INPUTS} @Parallel() @Keys(b) @Fuse(f) @Group(g) {query}"
    flow = river.from_text(text, "cql")
    assert all(each.is_applied for each in flow.decisions)
    assert any("@Keys(b)" in each.reason for each in flow.decisions)
    inputs = {"s": [[(t // 3, t % 2, t % 5) for t in range(30)]], "r": [[]]}
    assert run(flow, workers=3, **inputs) == run(INPUTS + query, **inputs)


def test_fission_of_one_group_is_refused():
    flow = river.from_text(INPUTS + "@Parallel select count(*) from s", "cql")
    (refusal,) = (each for each in flow.decisions if not each.is_applied)
    assert "no @Keys" in refusal.reason
