import random
from pathlib import Path

import pytest

from pointstamp.river.streamit import translation
from pointstamp_checker import check
from tests.river.streamit.graphs import a_program
from tests.river.streamit.running import a_filter, flow_of, outputs_of, program_of
from tests.simulation import simulate


@pytest.mark.parametrize("seed", range(12))
def test_a_generated_graph_equals_the_naive_evaluator(seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(translation, "BLOCK_ITEMS", rng.choice([1, 50, 1000]))
    text, evaluate = a_program(rng)
    items = [rng.randrange(100) for _ in range(400)]
    cut = rng.randrange(1, 400)
    assert outputs_of(text, items[:cut], items[cut:]) == evaluate(items) != []


@pytest.mark.parametrize(("seed", "optimise"), [(1, "all"), (2, "none"), (3, "fission")])
def test_three_workers_give_each_epoch_what_its_items_release(seed, optimise, monkeypatch):
    monkeypatch.setattr(translation, "BLOCK_ITEMS", 30)
    text, evaluate = a_program(random.Random(seed))
    items = list(range(150))
    first, whole = evaluate(items[:90]), evaluate(items)
    epochs = [[(item,) for item in part] for part in (items[:90], items[90:])]
    result = simulate(flow_of(text, optimise=optimise), {"input": epochs}, 3, seed=seed)["output"]
    for epoch, expected in enumerate([first, whole[len(first) :]]):
        assert sorted(value for (value,) in result[epoch]) == sorted(expected)


RUNNING_SUM = """
int->int pipeline Top {
    @Parallel add int->int filter { work pop 1 push 1 peek 2 { push(peek(1) * pop()); } }
    add feedbackloop {
        join roundrobin;
        body int->int filter { work pop 2 push 1 { push(pop() + pop()); } }
        split duplicate;
        enqueue 0;
    }
}
"""


def test_the_checker_finds_no_fault_with_a_crash():
    inputs = {"input": [[(1,), (2,), (3,)], [(4,), (5,)]]}
    expected = {"output": {0: [(2,), (8,)], 1: [(20,), (40,)]}}
    flow = flow_of(RUNNING_SUM)
    assert check(
        flow, crashes=1, seed=1, schedules=5, strategy="random", inputs=inputs, expected=expected
    )


def test_items_too_few_for_a_firing_wait_for_the_next_epoch_and_are_left_at_the_end():
    pairs = a_filter("push(pop() + pop());", "pop 2 push 1", "int->int")
    assert outputs_of(pairs, [1, 2, 3], [4, 5]) == [3, 7]


def test_a_recursive_stream_with_a_branch_that_gives_nothing():
    text = """
    int->void filter Drop { work pop 1 { pop(); } }
    int->int pipeline Halve(int times) {
        add splitjoin { split roundrobin; add Identity<int>; add Drop(); join roundrobin(1, 0); };
        if (times > 1) add Halve(times - 1);
    }"""
    assert outputs_of(text, range(24), times="3") == [0, 8, 16]


def test_the_fibonacci_loop_of_the_manual():
    manual = (Path(__file__).parents[3] / "docs" / "streamit.md").read_text(encoding="utf-8")
    text = manual[manual.index("int->int feedbackloop Fibonacci") :].partition("```")[0]
    assert outputs_of(text, [0] * 3, [0] * 5) == [0, 1, 1, 2, 3, 5, 8, 13]


def test_a_loop_inside_a_loop():
    text = """
    int->int filter Add { work pop 2 push 1 { push(pop() + pop()); } }
    int->int feedbackloop Sums { join roundrobin; body Add; split duplicate; enqueue(0); }
    int->int feedbackloop Outer {
        join roundrobin; body pipeline { add Add; add Sums; } split duplicate; enqueue(0);
    }"""
    assert outputs_of(text, [1, 1, 1, 1]) == [1, 3, 7, 15]


def test_an_anonymous_stream_keeps_the_values_that_it_was_added_with():
    text = """
    int->int splitjoin Top(int n, int[n] gains = {2, 3}) {
        split duplicate;
        int[1] gain;
        for (int i = 0; i < n; ++i) {
            gain[0] = gains[i];
            add int->int filter { work pop 1 push 1 { push(gain[0] * pop() + i); } };
        }
        join roundrobin();
    }"""
    assert outputs_of(text, [10], n="2") == [20, 31]
    assert outputs_of(text, [10], n="3", gains="1, 2, 4") == [10, 21, 42]


def test_the_schedule_is_the_least_solution_and_blocks_are_whole_periods(monkeypatch):
    monkeypatch.setattr(translation, "BLOCK_ITEMS", 12)
    program = program_of("""
    int->int filter Up { work pop 2 push 3 { push(pop()); push(pop()); push(0); } }
    int->int filter Down { work pop 2 push 1 { push(pop() + pop()); } }
    int->int pipeline Top { add Up; add Down; }""")
    assert program.notes[0].startswith("Steady state: a period pops 4 and pushes 3.")
    assert [line.split()[:2] for line in program.notes[1:]] == [["Up", "2"], ["Down", "3"]]
    pacer = program.operators[0]
    blocks, _ = pacer.function([(0,)] * 19, 0, bytearray())
    assert [len(block) for block in blocks] == [8, 8]


def test_annotations_are_inferred_and_stated_ones_are_kept():
    program = program_of("""
    int->int filter Costly { work pop 1 push 1 { int n = pop(); while (n > 9) n /= 2; push(n); } }
    @Group(far) int->int filter Far { work pop 1 push 1 { push(pop()); } }
    int->int pipeline Top { add Identity<int>; add Costly; @Fuse(end) add Far; }""")
    of = {operator.name: operator.annotations for operator in program.operators}
    assert [name for name, each in of.items() if each.parallel] == ["Costly"]
    assert of["(pacer)"].fuse == of["Identity"].fuse == of["Costly.windows"].fuse is not None
    assert (of["Far"].fuse, of["Far"].group) == ("end", "far")
