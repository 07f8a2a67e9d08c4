"""Today's code stores no class of ours by its path. The fixtures only show that of a release's."""

import inspect

import pytest

import pointstamp as ps
from pointstamp import graph, learning, stored_names
from pointstamp.recovery import pickling
from pointstamp.recovery.pickling import VertexPickling
from pointstamp.worker.core import WorkerCore
from pointstamp_checker.suite import bundled
from tests import simulation
from tests.stored.jobs import JOBS
from tests.stored.jobs.job import Job
from tests.stored.pickles import paths_in
from tests.surface.signatures import documented


def watching(paths):
    """A core that pickles all that a checkpoint or a log could hold, at every callback."""

    class Watched(WorkerCore):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.picklings = {name: VertexPickling(*each) for name, each in self._vertices.items()}

        def _call(self, stage, capabilities, callback, *arguments):
            effects = super()._call(stage, capabilities, callback, *arguments)
            vertex, context = self._vertices[stage]
            tables = [table.entries for _, table in context.store.tables()]
            paths.update(
                paths_in(self.picklings[stage].dumps((arguments, vertex.checkpoint(), tables)))
            )
            return effects

    return Watched


@pytest.fixture
def paths(monkeypatch):
    found = set()
    monkeypatch.setattr(simulation, "WorkerCore", watching(found))
    return found


def test_the_bundled_flows_hold_only_classes_with_stored_names(paths):
    for scenario in bundled(workers=2):
        simulation.simulate(scenario.flow, scenario.flow.samples, batch_size=100)
        assert not paths, scenario.name


@pytest.mark.parametrize("name", [name for name in JOBS if isinstance(JOBS[name], Job)])
def test_the_kept_jobs_hold_only_classes_with_stored_names(name, paths):
    simulation.simulate(JOBS[name].build(), JOBS[name].whole(), batch_size=100)
    assert not paths


def test_a_class_with_no_stored_name_is_noticed(paths, monkeypatch):
    monkeypatch.delitem(stored_names._NAMES, ("pointstamp.eventtime.windows.folds", "Window"))
    simulation.simulate(JOBS["event-time"].build(), JOBS["event-time"].before, batch_size=100)
    assert paths == {"pointstamp.eventtime.windows.folds:Window"}


@pytest.mark.parametrize("module", [ps, graph, learning], ids=lambda module: module.__name__)
def test_what_users_make_or_subclass_has_a_stored_name(module):
    not_data = {"Dataflow", "Graph", "Injector", "KafkaSink", "KafkaSource"}
    for name, may_be_made in documented(module).items():
        if may_be_made and name not in not_data and inspect.isclass(kind := getattr(module, name)):
            assert not paths_in(pickling.dumps(kind))
