import subprocess
import sys
from functools import partial

import pytest

import pointstamp as ps
from pointstamp_spec.graph import Crossing
from tests.simulation import in_order


def use_an_outer_stream_inside(s):
    s.iterate(lambda inner: (inner.concat(s), inner))


def use_an_inner_stream_outside(s):
    leaked = []
    s.iterate(lambda inner: (leaked.append(inner) or inner.filter(bool), inner))
    leaked[0].output("out")


def forget_the_feedback(s):
    loop = s.loop()
    loop.feedback(s).stream.map(abs)


def cycle_through_an_inner_feedback_only(s):
    loop = s.loop()
    back = loop.feedback(s)
    back.connect(loop.enter(loop.leave(back.stream.map(abs))))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (use_an_outer_stream_inside, "crosses a loop's boundary"),
        (use_an_inner_stream_outside, "must leave it first"),
        (lambda s: s.iterate(lambda inner: (s, inner)), "crosses a loop's boundary"),
        (lambda s: s.iterate(lambda inner: inner), "must return two streams"),
        (lambda s: s.iterate(lambda inner: (inner, inner)), "never ends"),
        (forget_the_feedback, "nothing is connected to 'loop/feedback'"),
        (cycle_through_an_inner_feedback_only, "passes no feedback of its own loop"),
        (lambda s: s.concat(ps.Dataflow().input("other")), "another flow"),
        (lambda s: s.map(abs, name="x").count(name="x"), "'x' is already taken"),
        (lambda s: [s.output("out"), s.output("out")], "already taken"),
        (lambda s: s.apply(ps.Vertex()), "takes a Vertex class"),
        (lambda s: s.to_columns().derive(name=ps.column("a")), "names the operator"),
        (lambda s: s.to_columns().group_by("a").aggregate(name="count"), "names the operator"),
        (lambda s: (c := s.to_columns()).select("a", "b").concat(c.select("b", "a")), "two orders"),
        (lambda s: s.top_k(0), "at least 1"),
        (lambda s: s.to_columns({"a": list}), "column 'a' has type"),
        (lambda s: s.to_columns().group_by("a").aggregate(x="median"), "is no aggregate"),
    ],
)
def test_a_malformed_flow_is_refused_before_it_runs(build, message):
    flow = ps.Dataflow()
    with pytest.raises(ps.FlowError, match=message):
        build(flow.input("in"))
        flow.plan()


def test_stateless_chains_fuse_but_not_across_a_branch_or_an_exchange():
    flow = ps.Dataflow()
    shared = flow.input("in").map(abs, name="a").filter(bool, name="b")
    shared.map(abs, name="c").exchange(abs).map(abs, name="d").output("one")
    shared.output("two")
    stages = set(flow.plan().stages) - {"input(in)", "output(one)", "output(two)"}
    assert stages == {"a + b", "c", "d"}
    assert {"a", "b"} < set(flow.plan(optimise=False).stages)


def test_loop_nodes_become_part_of_edges():
    flow = ps.Dataflow()
    inner = partial(ps.Stream.iterate, body=lambda s: s.apply(ps.Vertex, outputs=2))
    flow.input("in").iterate(lambda s: (inner(s),) * 2).output("out")
    ingress, egress, feedback = Crossing
    assert {edge.crossings for edge in flow.plan().edges.values()} == {
        (ingress, ingress),
        (feedback,),
        (egress, feedback, ingress),
        (egress, egress),
    }


def test_default_names_survive_a_new_stateless_operator():
    def names(prepare):
        flow = ps.Dataflow()
        prepare(flow.input("in")).count().map(len).count().distinct().apply(ps.Vertex)
        return set(flow.plan(optimise=False).stages)

    assert names(lambda s: s) < names(lambda s: s.filter(bool).map(abs).exchange(abs))


def test_loops_nest_to_any_depth(run):
    def nest(stream, depth):
        """Each loop sends a record round twice, so it doubles what leaves."""
        if depth == 0:
            return stream

        def body(inner):
            again = inner.filter(lambda path: path[-1] == 0).map(lambda path: (*path[:-1], 1))
            return again.exchange(len), nest(inner, depth - 1)

        return stream.map(lambda path: (*path, 0)).iterate(body)

    flow = ps.Dataflow()
    nest(flow.input("in"), 4).map(lambda path: int("".join(map(str, path)), 2)).output("out")
    assert run(flow, {"in": [[()]]})["out"] == in_order({0: list(range(16))})


def test_other_streams_enter_at_round_zero_and_operators_work_per_round(run):
    def body(numbers, extra):
        counts = numbers.concat(extra).count()
        return counts.filter(lambda pair: pair[0]).map(lambda pair: pair[0] - 1), counts

    flow = ps.Dataflow()
    flow.input("in").iterate(body, flow.input("extra")).output("out")
    result = run(flow, {"in": [[1, 1]], "extra": [[1, 0]]})
    assert result["out"] == {0: [(0, 1), (0, 1), (1, 3)]}


@pytest.mark.slow
def test_a_type_checker_follows_the_records(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "typed.py").write_text(
        "import pointstamp as ps\n"
        "lines = ps.Dataflow().input('lines', sample=[['a b']])\n"
        "counts = lines.flat_map(lambda line: line.split()).count()\n"
        "reveal_type(counts.join(counts.map(lambda pair: (pair[0], 0.5))))\n"
        "counts.map(lambda pair: pair[1].upper())\n"
    )
    command = [sys.executable, "-m", "mypy", "--cache-dir=/dev/null", "typed.py"]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "Stream[tuple[str, tuple[int, float]]]" in said.replace("builtins.", "")
    assert '"int" has no attribute "upper"' in said
