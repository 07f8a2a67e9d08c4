from dataclasses import replace
from random import Random

import pytest

import pointstamp as ps
from pointstamp.batches import approximate_size
from pointstamp.river.layout import lay_out
from pointstamp.river.lowering import lower
from pointstamp.river.program import END, Feed, Input, Operator, Output, Program
from pointstamp.river.queues import Parcel
from pointstamp.river.templates import duplicating, mapping, no_items, zipping
from pointstamp.syntax.source import ProgramError, Source
from pointstamp.worker.core import WorkerCore
from pointstamp.worker.effects import Emit, Pressure
from pointstamp.worker.scheduler import Scheduler
from pointstamp_model.brooklet import Brooklet
from pointstamp_spec import brooklet_syntax
from pointstamp_spec.program import Feeding
from tests.river.programs import (
    BY_FIRST,
    add_up,
    carry,
    number,
    number_by_key,
    operator,
    optimised,
    program,
    run,
    same,
)


def vertices(each):
    return [site.unit.names for site in lay_out(each)]


def test_operators_that_share_a_variable_are_one_vertex_with_all_between_them():
    shared = program(
        operator("a", same, "in", "p"),
        operator("b", number, "p", "q", "n"),
        operator("c", same, "q", "r"),
        operator("d", number, "r", "out", "n"),
    )
    assert vertices(shared) == [("a",), ("b", "c", "d")]
    assert run(lower(shared), [["x"], ["y"]]) == {0: [(2, (1, "x"))], 1: [(4, (3, "y"))]}


def test_a_variable_that_nobody_writes_needs_no_lock():
    def scale(item, port, factor):
        return ([item * factor],)

    first = Operator("a", scale, ("in",), ("p",), reads=("k",))
    second = Operator("b", scale, ("p",), ("out",), reads=("k",))
    constant = program(first, second, variables={"k": 3})
    assert vertices(constant) == [("a",), ("b",)]
    assert run(lower(constant), [[1, 2]]) == {0: [9, 18]}


@pytest.mark.parametrize("workers", [1, 2, 3, 6])
def test_vertices_are_spread_evenly(workers):
    queues = ["in", *"pqrst", "out"]
    chain = program(*(operator(q, same, q, queues[i + 1]) for i, q in enumerate(queues[:-1])))
    homes = [ps.key_group(site.key) * workers // 1024 for site in lay_out(chain)]
    assert homes == sorted(list(range(workers)) * (6 // workers))


@pytest.mark.parametrize("seed", range(8))
def test_an_end_follows_the_last_item_of_each_epoch_that_has_any(seed):
    def note(item, port, log):
        return ([log], []) if item is END else ([], [*log, (port, item)])

    ends = program(
        operator("sum", add_up, "in", "p", "total", hears_ends=True),
        operator("note", note, "p", "out", "log", hears_ends=True),
        variables={"log": []},
    )
    expected = {0: [[(0, 6)]], 2: [[(0, 4)]], 3: [[(0, 11)]]}
    assert run(lower(ends), [[1, 2, 3], [], [4], [5, 6]], seed=seed) == expected


@pytest.mark.parametrize("seed", range(8))
def test_two_inputs_are_taken_epoch_by_epoch(seed):
    merge = operator("merge", number, "a b", "out", "n")
    flow = lower(Program((Input("a"), Input("b")), (Output("out", "out"),), (merge,)))
    result = run(flow, {"a": [[0], [1], [2]], "b": [[0, 0], [], [2]]}, seed=seed)
    assert result == {0: [(1, 0), (2, 0), (3, 0)], 1: [(4, 1)], 2: [(5, 2), (6, 2)]}


def test_a_primed_cycle_goes_round_without_any_input():
    def count_down(item, port):
        return ([item - 1], []) if item else ([], ["done"])

    cycle = program(
        operator("down", count_down, "in back", "round out"),
        operator("turn", same, "round", "back"),
        primed={"back": [20_000]},
    )
    assert run(lower(cycle), [[]]) == {0: ["done"]}


def test_primed_items_come_before_all_others():
    primed = {"in": ["i"], "p": ["p"], "out": ["o"]}
    chain = program(operator("a", same, "in", "p"), operator("b", same, "p", "out"), primed=primed)
    assert run(lower(chain), [["x"]]) == {0: ["o", "p", "i", "x"]}


def test_an_input_may_be_an_output():
    wire = Program((Input("in"),), (Output("out", "in"),), ())
    assert run(lower(wire), [[3, 1, 2], [0]], workers=3) == {0: [3, 1, 2], 1: [0]}


def random_program(random):
    """Its joins hide the order of arrival, so it has just one result."""
    operators, variables, queue = [], {}, "in"

    def add(function, inputs, outputs, state="", **notes):
        notes |= {
            "fuse": random.choice([None, "f", "g"]),
            "group": random.choice([None, None, "x", "y"]),
            "parallel": random.random() < 0.7,
        }
        operators.append(operator(f"o{len(operators)}", function, inputs, outputs, state, **notes))

    for step in range(random.randint(1, 5)):
        left, right, late, result = (f"{kind}{step}" for kind in "lrtq")
        match random.randrange(4):
            case 0:
                add(lambda item, port: ([item] * (item[0] % 3),), queue, result)
            case 1:
                add(number, queue, result, result)
            case 2:
                add(number_by_key, queue, result, result, keys=BY_FIRST)
            case 3:
                add(duplicating(2), queue, f"{left} {right}")
                add(mapping(lambda item: item[0] + 1), right, late)
                add(zipping(lambda a, b: (b, a)), f"{left} {late}", result, result)
                variables[result] = no_items(2)
        queue = result
    add(same, queue, "out")
    return program(*operators, variables=variables)


@pytest.mark.parametrize("seed", range(30))
def test_generated_programs_give_what_the_calculus_gives(seed):
    random = Random(seed)
    generated = random_program(random)
    epochs = [[(random.randrange(5),) for _ in range(random.randrange(5))] for _ in range(3)]
    operators = tuple(
        brooklet_syntax.Operator(o.name, o.function, o.inputs, o.outputs, o.reads, o.writes)
        for o in generated.operators
    )
    model = Brooklet(brooklet_syntax.Program(("in",), ("out",), operators))
    items = [item for epoch in epochs for item in epoch]
    expected = model.run(model.initial({"in": items}, generated.variables)).queue("out")
    for flow in (lower(generated), optimised(generated)):
        result = run(flow, epochs, workers=random.randint(1, 3), seed=seed)
        assert [item for epoch in sorted(result) for item in result[epoch]] == expected


def test_a_failure_names_the_operator_its_place_and_the_item():
    span = Source.of("(out) <- invert(in);", "p.brooklet").span(9, 15)
    invert = replace(operator("invert", mapping(lambda n: 1 / n), "in", "out"), span=span)
    with pytest.raises(ps.JobError) as caught:
        run(lower(program(invert)), [[1, 0]])
    assert "ZeroDivisionError" in str(caught.value)
    assert "p.brooklet:1:10: in the operator invert, on the item 0" in str(caught.value)


@pytest.mark.parametrize(
    ("ends", "message"),
    [
        ([("in", "out"), ("in", "")], "'in' already has a consumer"),
        ([("in", "out out")], "'out' already has a producer"),
        ([("in", "out spare")], "'spare' has no consumer"),
        ([("in lost", "out")], "'lost' has no producer"),
        ([("in", ""), ("", "out")], "no input queue"),
    ],
)
def test_a_malformed_program_is_refused(ends, message):
    operators = [operator(f"o{index}", same, *each) for index, each in enumerate(ends)]
    with pytest.raises(ProgramError, match=message):
        lower(program(*operators))


class PausedSink:
    """A transport whose outputs go nowhere, and count 100 bytes a record."""

    def __init__(self, schedulers, published):
        self.schedulers, self.published, self.backlog = schedulers, published, 0

    def carry(self, effects):
        carry([each.core for each in self.schedulers], effects, self.published)
        for effect in effects:
            self.backlog += 100 * len(effect.batch) if isinstance(effect, Emit) else 0
            for scheduler in self.schedulers if isinstance(effect, Pressure) else ():
                scheduler.deliver(effect)

    def peer_backlog(self):
        return 0

    def output_backlog(self):
        return self.backlog


def test_a_paused_sink_bounds_the_queues_and_loses_nothing():
    chain = program(
        operator("a", number, "in", "p", "n"),
        operator("b", same, "p", "q", parallel=True),
        operator("c", number, "q", "out", "m"),
    )
    plan, budget, schedulers, published = optimised(chain).plan(), 50_000, [], {}
    sinks = [PausedSink(schedulers, published) for _ in range(2)]
    schedulers += [Scheduler(WorkerCore(plan, w, 2), sinks[w], budget) for w in range(2)]
    unread = [list(range(start, start + 50)) for start in range(0, 20_000, 50)]

    def settle():
        for _ in range(500):
            if unread and schedulers[0].accepts_input():
                schedulers[0].core.offer("input(in)", Feeding(unread.pop(0), 0))
            for scheduler in schedulers:
                scheduler.turn(lambda: True)

    settle()
    assert len(unread) > 380
    assert all(each.core.messages.size < 2 * budget for each in schedulers)
    for sink in sinks:
        sink.output_backlog = lambda: 0
    settle()
    assert published == {0: [(n + 1, (n + 1, n)) for n in range(20_000)]}


def test_flow_control_sees_the_size_of_what_is_deep_inside_an_item():
    rows = [(n, (f"{n:01000}",)) for n in range(100)]
    parcel = Parcel(0, 0, [(0, 1, 0, [[(0, 9, rows)]])])
    assert 100_000 < approximate_size([parcel]) < 200_000


def test_a_file_of_many_blocks_keeps_its_order_on_real_workers(tmp_path):
    lines = [f"{n:099}" for n in range(30_000)]
    (tmp_path / "in.txt").write_text("\n".join(lines))
    chain = program(
        operator("ends", mapping(lambda b: (int(b[0]), len(b))), "in", "out", parallel=True),
        feed=Feed.BLOCKS,
    )
    blocks = ps.run(optimised(chain), {"in": tmp_path / "in.txt"}, workers=2)["out"][0]
    assert len(blocks) > 2
    assert [start for start, _ in blocks[1:]] + [30_000] == [sum(block) for block in blocks]
