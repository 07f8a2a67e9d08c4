"""The operators and annotations that a program gets."""

from pointstamp import river
from pointstamp.river.cql.translation import translate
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


def test_a_statement_is_fused_and_those_that_are_connected_are_a_group():
    found = annotations("view v = select a from s; p = select a + 1 from v; q = select b from s")
    assert [(each.fuse, each.group) for each in found.values()] == [
        ("v", "v"),
        ("p", "v"),
        ("q", "q"),
    ]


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
