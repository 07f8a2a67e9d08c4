from itertools import combinations, pairwise
from xml.etree import ElementTree

import pytest
from hypothesis import given

from pointstamp.examples import EXAMPLES
from pointstamp.loading import load_flow
from pointstamp_checker.pictures.dataflow import draw_plan, plan_layout
from pointstamp_checker.pictures.svg import Point
from pointstamp_spec.bag import Bag
from pointstamp_spec.graph import Role
from pointstamp_spec.plan import Stage
from pointstamp_spec.pointstamps import Location, Pointstamp
from pointstamp_spec.time import Time
from tests.spec.plans import EGRESS, INGRESS, edge, plan_of, plans, seeded


def is_inside(point, box):
    right, bottom = box.at(1, 1)
    return box.left + 0.1 < point.x < right - 0.1 and box.top + 0.1 < point.y < bottom - 0.1


def overlap(one, other):
    (right, bottom), (far_right, far_bottom) = one.at(1, 1), other.at(1, 1)
    apart = right <= other.left or far_right <= one.left
    return not (apart or bottom <= other.top or far_bottom <= one.top)


def assert_is_legible(plan):
    layout = plan_layout(plan)
    assert not any(overlap(*pair) for pair in combinations(layout.nodes.values(), 2))
    for name, box in layout.nodes.items():
        frames = [frame for frame in layout.loops.values() if overlap(box, frame)]
        assert len(frames) == plan.stages[name].depth
        assert all(is_inside(box.at(n, n), frame) for frame in frames for n in (0, 1))
    for name, each in plan.edges.items():
        route = layout.routes[name]
        source, target = layout.nodes[each.source.node], layout.nodes[each.target.node]
        assert route[0].y == pytest.approx(source.at(0, 1).y)
        assert route[-1].y == pytest.approx(target.top)
        assert is_inside(route[0].moved(0, -1), source)
        assert is_inside(route[-1].moved(0, 1), target)
        passed = [
            Point(a.x + (b.x - a.x) * n / 8, a.y + (b.y - a.y) * n / 8)
            for a, b in pairwise(route)
            for n in range(9)
        ]
        assert not any(is_inside(point, box) for point in passed for box in layout.nodes.values())
        assert all(-0.1 <= x <= layout.width + 0.1 and 0 <= y <= layout.height for x, y in passed)
        depths = [sum(is_inside(p, frame) for frame in layout.loops.values()) for p in passed]
        rises = sum(max(after - before, 0) for before, after in pairwise(depths))
        falls = sum(max(before - after, 0) for before, after in pairwise(depths))
        assert (rises, falls) == (each.crossings.count(INGRESS), each.crossings.count(EGRESS))


@seeded
@given(plans())
def test_edges_avoid_stages_and_cross_a_frame_just_where_they_enter_or_leave_a_loop(plan):
    assert_is_legible(plan)


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_bundled_examples_are_legible(name):
    assert_is_legible(load_flow(name).plan(optimise=False))


def test_names_stay_text_and_counts_are_written_at_their_ports():
    name = '<script>"&\x00'
    plan = plan_of([Stage(name, Role.VERTEX), Stage("b", Role.VERTEX)], [edge(name, "b")])
    counts = Bag([(Pointstamp(Location("b", "in"), Time(3)), -2)])
    picture = ElementTree.fromstring(draw_plan(plan, counts))
    texts = {each.text: float(each.get("y")) for each in picture.findall(".//{*}text")}
    assert texts['<script>"&\ufffd'] < texts["-2\N{MULTIPLICATION SIGN}(3)"] < texts["b"]


def test_an_empty_plan_is_an_empty_picture():
    assert not ElementTree.fromstring(draw_plan(plan_of([], []))).findall(".//{*}text")
