from dataclasses import replace

import pytest
from click.testing import CliRunner

import pointstamp as ps
from pointstamp.cli.main import main
from pointstamp.loading import load_flow
from pointstamp.river.layout import lay_out
from pointstamp.river.optimiser.passes import optimise
from pointstamp.river.program import Arrangement, Feed, Output
from pointstamp.river.templates import duplicating, mapping
from pointstamp.worker.core import WorkerCore
from pointstamp.worker.effects import Data
from tests.river.programs import (
    BY_FIRST,
    TOTALS,
    Lists,
    add_up,
    number,
    number_by_key,
    operator,
    optimised,
    program,
    run,
    same,
)

REFUSED = {
    "come back through b": [
        operator("a", same, "in", "p", fuse="f"),
        operator("b", same, "p", "q"),
        operator("c", same, "q", "out", fuse="f"),
    ],
    "both @Group(x) and @Group(y)": [
        operator("a", same, "in", "p", fuse="f", group="x"),
        operator("b", same, "p", "out", fuse="f", group="y"),
    ],
    "no @Keys": [operator("a", number, "in", "out", "n", parallel=True)],
    "$n is shared": [
        operator("a", number, "in", "p", "n", parallel=True, keys=BY_FIRST),
        operator("b", number, "p", "out", "n"),
    ],
    "feedback cycle": [operator("a", duplicating(2), "in back", "back out", parallel=True)],
    "fused with b": [
        operator("a", same, "in", "p", fuse="f", parallel=True),
        operator("b", same, "p", "out", fuse="f"),
    ],
    "several input queues": [
        operator("a", duplicating(2), "in", "p q"),
        operator("b", same, "p q", "out", parallel=True),
    ],
    "could not be restored": [
        operator("a", add_up, "in", "out", "n", hears_ends=True, parallel=True, keys=BY_FIRST)
    ],
    "must be one vertex": [
        operator("a", number, "in", "p", "n", group="x"),
        operator("b", number, "p", "out", "n", group="y"),
    ],
    "a copy on each worker": [operator("a", same, "in", "out", parallel=True, group="x")],
}


@pytest.mark.parametrize("reason", REFUSED)
def test_an_unsafe_optimisation_is_refused_with_its_reason(reason):
    arranged, decisions = optimise(program(*REFUSED[reason]))
    (refusal,) = (each for each in decisions if not each.is_applied)
    assert reason in refusal.reason
    field = {"fusion": "fused", "fission": "replicated", "placement": "placed"}
    assert not getattr(arranged.arrangement, field[refusal.optimisation])


def test_order_is_given_up_only_if_nothing_later_minds():
    first = operator("a", same, "in", "p", parallel=True)
    counts = operator("b", same, "p", "q", commutative=True)
    tolerant = program(first, counts, operator("c", same, "q", "out"))
    fussy = program(first, counts, operator("c", number, "q", "out", "n"))
    assert optimise(tolerant)[0].arrangement.unordered == {"p"}
    assert not optimise(fussy)[0].arrangement.unordered


def test_a_group_shares_a_worker():
    chain = program(
        operator("a", same, "in", "p", group="x"),
        operator("b", same, "p", "q"),
        operator("c", same, "q", "out", group="x"),
    )
    a, b, c = (site.key for site in lay_out(optimise(chain)[0]))
    assert a == c != b
    assert len({site.key for site in lay_out(chain)}) == 3


class Watched(WorkerCore):
    firing = None
    has_sent = False

    def take(self, action):
        Watched.firing = self.worker
        effects = super().take(action)
        self.has_sent |= any(isinstance(effect, Data) for effect in effects)
        return effects


def where(item, port, *state):
    return [Watched.firing], *state


@pytest.mark.parametrize("workers", [1, 3, 7])
@pytest.mark.parametrize("state", ["", "n"])
def test_fission_uses_every_worker(workers, state):
    flow = optimised(
        program(operator("a", where, "in", "out", state, parallel=True, keys=BY_FIRST))
    )
    cores = [Watched(flow.plan(), worker, workers) for worker in range(workers)]
    result = run(flow, [[(n,) for n in range(40)]], batch_size=None, cores=cores)
    assert set(result[0]) == set(range(workers))


@pytest.mark.parametrize("workers", [1, 2, 3])
def test_every_part_of_a_divided_state_hears_an_end(workers):
    flow = optimised(program(TOTALS))
    assert flow.program.arrangement.replicated
    result = run(flow, [[(n,) for n in range(9)], [], [(0,)]], workers)
    once = [(n, 1) for n in range(9)]
    assert {epoch: sorted(each) for epoch, each in result.items()} == {
        0: once,
        2: [(0, 2), *once[1:]],
    }


def test_an_item_without_a_key_is_named():
    keyed = operator("a", number_by_key, "in", "out", "n", parallel=True, keys=BY_FIRST)
    with pytest.raises(ps.JobError, match="in the @Keys of the operator a, on the item 7"):
        run(optimised(program(keyed)), [[7]])


def test_scattered_blocks_stay_on_the_worker_that_read_them():
    flow = optimised(program(operator("a", where, "in", "out", parallel=True), feed=Feed.SCATTERED))
    cores = [Watched(flow.plan(), worker, 3) for worker in range(3)]
    assert sorted(run(flow, [range(6)], cores=cores)[0]) == [0, 1, 2]
    assert not any(core.has_sent for core in cores)


def test_a_files_scattered_blocks_are_joined():
    sizes = operator("a", mapping(len), "in", "out", parallel=True)
    flow = optimised(program(sizes, feed=Feed.SCATTERED))
    result = run(flow, [range(3010), range(300)], workers=1, batch_size=300)
    assert {epoch: sorted(each) for epoch, each in result.items()} == {0: [10, 600, 2400], 1: [300]}


@pytest.mark.parametrize("workers", [1, 2, 3])
def test_packed_items_are_split_by_key_and_joined(workers):
    def number_each(block, port, seen):
        return [[number_by_key(record, port, seen)[0][0] for record in block]], seen

    packed = program(
        operator("a", number_each, "in", "out", "n", parallel=True, keys=BY_FIRST),
        variables={"n": {None: 0}},
        packings={"in": Lists(), "out": Lists()},
    )
    flow = optimised(replace(packed, outputs=(Output("out", "out", unpack=sorted),)))
    result = run(flow, [[[(0,), (1,), (0,)], [(2,), (1,)]], [[(0,)]]], workers=workers)
    assert result == {0: [(0, 1), (0, 2), (1, 1), (1, 2), (2, 1)], 1: [(0, 3)]}


def test_each_optimisation_can_be_switched_off():
    def arrangement(choice):
        return load_flow("market-maker", {"optimise": choice}).program.arrangement

    assert arrangement("none") == Arrangement()
    assert arrangement("fusion") == Arrangement(fused=(("match", "total"),))
    assert arrangement("fission,placement") == Arrangement(replicated={"select_large"})
    with pytest.raises(ps.InputError, match="'fision' is not all, none, or some of"):
        arrangement("fision")


def test_explain_shows_a_program_before_and_after():
    text = CliRunner().invoke(main, ["explain", "market-maker"]).output
    assert "Before: 3 vertices" in text and "After: 2 vertices" in text
    assert "fusion of match, total: applied" in text


def test_explain_shows_any_flow():
    before, after = CliRunner().invoke(main, ["explain", "wordcount-rows"]).output.split("After:")
    assert "by exchange" in before
    assert "combines records" in after and "combines records" not in before
