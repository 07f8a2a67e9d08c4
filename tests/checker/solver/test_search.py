"""The encoding against plain search: the same classes, each once."""

from collections import Counter
from dataclasses import replace
from random import Random

import pytest

from pointstamp_checker.schedule import Setting
from pointstamp_checker.solver.circuit import UnencodableError
from pointstamp_checker.solver.search import Search
from pointstamp_checker.solver.space import Space
from pointstamp_checker.solver.unrolling import UnknownError
from pointstamp_checker.solver.vocabulary import Vocabulary
from pointstamp_model import Model
from pointstamp_spec import actions, rules
from pointstamp_spec.language import operators as op
from tests.checker import flows
from tests.checker.solver import plain
from tests.checker.solver.instances import ONE_RECORD, bench_of, model_of


def search_of(model, crashes=0, steps=None, walks=20, **options):
    space = Space(model)
    vocabulary = Vocabulary(space, space.origin(crashes, checkpoints=min(crashes, 1)))
    vocabulary.explore(steps or 20, walks, Random(0))
    return Search(vocabulary, steps or 14, Random(0), to_the_end=steps is None, **options)


def count_agreed(model, crashes=0, steps=None, walks=20):
    schedules = list(search_of(model, crashes, steps, walks).classes())
    assert Counter(map(plain.class_of, schedules)) == Counter(plain.classes(model, crashes, steps))
    assert len(set(map(Space(model).equivalence.class_of, schedules))) == len(schedules)
    return len(schedules)


def edited(kind, **changes):
    program = bench_of(ONE_RECORD).scenario.program(Setting())
    return Model(program, rules.RULES | {kind: replace(rules.RULES[kind], **changes)})


def test_with_nothing_gathered_z3_asks_for_every_value_that_it_needs():
    assert count_agreed(model_of(bench_of(ONE_RECORD)), walks=0) == 40


def test_two_workers_with_a_checkpoint_and_a_crash():
    assert count_agreed(model_of(bench_of(ONE_RECORD, crashes=1)), crashes=1, steps=6) == 1361


def test_vertex_code_whose_outcome_depends_on_the_order():
    flow = flows.flow_of(flows.gathered(flows.FirstPerEpoch), sample=[[1, 2]])
    assert count_agreed(model_of(bench_of(flow)), steps=6) == 208


def test_removing_a_guard_changes_the_classes():
    *others, _nothing_could_arrive = rules.NOTIFY.guards
    assert count_agreed(edited(actions.Notify), steps=5) == 17
    assert count_agreed(edited(actions.Notify, guards=tuple(others)), steps=5) == 32


def test_adding_a_guard_changes_the_classes():
    has_flushed = op.negation(op.nonzero(rules.unsent[rules.p]))
    assert count_agreed(edited(actions.Learn, guards=(*rules.LEARN.guards, has_flushed))) == 18


def test_a_guard_that_looks_into_a_channel_makes_its_writer_dependent():
    is_up_to_date = op.negation(op.nonempty(rules.announced[rules.q, rules.p]))
    model = edited(actions.Receive, guards=(*rules.RECEIVE.guards, is_up_to_date))
    receive, flush = actions.Receive(0, "any", sender=1), actions.Flush(1)
    assert Space(model).equivalence.are_dependent(receive, flush)
    assert not Space(edited(actions.Receive)).equivalence.are_dependent(receive, flush)


def test_editing_an_update_changes_the_classes():
    _adds_to_view, takes_from_queue = rules.LEARN.updates
    assert count_agreed(edited(actions.Learn, updates=(takes_from_queue,))) == 20


def test_an_operator_without_a_reading_is_refused():
    novel = replace(op.nonzero, name="novel")
    with pytest.raises(UnencodableError, match="novel"):
        search_of(edited(actions.Flush, guards=(novel(rules.unsent[rules.p]),)))


def test_when_z3_gives_up_the_enumeration_does_not_simply_end():
    with pytest.raises(UnknownError, match="Z3 gave up"):
        list(search_of(model_of(bench_of(ONE_RECORD)), effort=1).classes())
