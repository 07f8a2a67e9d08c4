"""Commands given by mistake while a job runs. Each is refused for its cause, and does no harm."""

import copy
import math
from collections.abc import Callable
from dataclasses import replace
from random import Random
from typing import Any

from pointstamp.errors import CheckpointError, InputError
from pointstamp.io.source import Source
from pointstamp.recovery.options import recovery_options
from pointstamp_checker.drills.life.job import Command, Job
from pointstamp_checker.drills.life.sources import Script
from pointstamp_checker.drills.life.world import World

# For each option, values at the edge of what it can be, and values that it cannot be.
_OPTIONS: dict[str, tuple[list[Any], list[Any]]] = {
    "checkpoint_dir": (["x"], ["", 7, "a\0b"]),
    "checkpoint_every": ([0.5, math.inf], [0, -1, math.nan, "1"]),
    "hang_timeout": ([0.5, math.inf], [0, -1, math.nan, "1"]),
    "checkpoint_mode": (["log"], ["logs", 1]),
    "max_restarts": ([0], [-1, 1.5]),
}


def make_some(drill: World, random: Random) -> None:
    command = drill.job.command
    mistakes = [_other_setting, _other_inputs, _bad_option, _other_sinks]
    mistakes += [_unfit_source] * 2 if command.sources else []
    for mistake in random.sample(mistakes, 3):
        mistake(drill, command, random)


def _harmless(drill: World, command: Command, *causes: object) -> None:
    _refused_untouched(drill, lambda: drill.new_job(command).begin_run(), *causes)


def _refused_untouched(drill: World, attempt: Callable[[], None], *causes: object) -> None:
    before = drill.files()
    with drill.refused(InputError, *causes):
        attempt()
    drill.require(drill.files() == before, "harm", "A refused command disturbed the running job.")


def _refused_by_vetting(drill: World, job: Job, *causes: object) -> None:
    """Unvetted, it is refused too, but only once it has taken over. So the job starts again."""
    command = drill.job.command
    if drill.job.coordinator.manifest.workers:
        _refused_untouched(drill, job.vet, *causes)
    with drill.refused(CheckpointError, *causes):
        job.begin_run()
    drill.start_process(command)


def _other_setting(drill: World, command: Command, random: Random) -> None:
    was = command.options.at_least_once
    flag, name, new, words = random.choice(
        [
            ("--epoch-size", "epoch_size", 7, "with --epoch-size 7"),
            ("optimise", "optimise", False, "resumed without"),
            (
                "--at-least-once",
                "at_least_once",
                not was,
                "resumed without" if was else "taken without",
            ),
        ]
    )
    drill.tell(f"a command has {flag} {new}")
    _harmless(drill, replace(command, settings={**command.settings, name: new}), flag, words)


def _other_inputs(drill: World, command: Command, random: Random) -> None:
    name = random.choice(list(command.plan.inputs))
    if random.random() < 0.5:
        drill.tell("a command is for a flow with other inputs")
        other = replace(command, settings={**command.settings, "inputs": {"other": "a Source"}})
        _harmless(drill, other, "another job", repr(name), "'other'")
        return
    drill.tell(f"a command has input {name!r} of another kind")
    sources, sent = dict(command.sources), dict(command.sent)
    if name in sent:
        sources[name] = sent.pop(name)
    else:
        sent[name] = sources.pop(name)
    other = replace(command, sources=sources, sent=sent)
    _harmless(drill, other, repr(name), "sent by the program", "a Source")


def _bad_option(drill: World, command: Command, random: Random) -> None:
    drill.tell("commands have options that cannot be")
    for name, (rights, wrongs) in _OPTIONS.items():
        for wrong in wrongs:
            with drill.refused(InputError, name, repr(wrong)):
                drill.options(random, **{name: wrong})
        for right in rights:
            drill.require_equal(getattr(drill.options(random, **{name: right}), name), right, name)
    with drill.refused(InputError, "--checkpoint-mode needs --checkpoint-dir"):
        recovery_options({"checkpoint_mode": "log"})
    with drill.refused(InputError, "gs://"):
        drill.options(random, checkpoint_dir="gs://bucket")
    drill.require_equal(recovery_options({"at_least_once": False}), None, "options of a plain run")


def _other_sinks(drill: World, command: Command, random: Random) -> None:
    if drill.sink_kind == "transactional":
        drill.tell("a command sends the outputs to another kind of sink")
        first = next(iter(command.plan.outputs))
        _refused_by_vetting(drill, drill.new_job(command, "plain"), repr(first), "somewhere else")


def _unfit_source(drill: World, command: Command, random: Random) -> None:
    name = random.choice(list(command.sources))
    source = copy.copy(command.sources[name])
    other = replace(command, sources={**command.sources, name: source})
    has_checkpoint = bool(drill.job.coordinator.manifest.workers)
    if has_checkpoint and source.parallel and random.random() < 0.5:
        drill.tell(f"the source of {name!r} cannot move to other workers")
        saved = len(drill.job.coordinator.manifest.workers)
        vars(source)["resume"] = Source.resume.__get__(source)
        job = drill.new_job(replace(other, workers=saved + 1))
        _refused_by_vetting(drill, job, repr(name), "resume()", f"--workers {saved}")
    elif has_checkpoint and random.random() < 0.6:
        drill.tell(f"what input {name!r} has read is changed")
        source.has_changed = True
        _harmless(drill, other, repr(name), "has been rewritten")
    else:
        drill.tell(f"the source of {name!r} cannot be read again")
        source.replayable = False if source.parallel else None
        advice = "parallel = False" if source.parallel else "replayable = True or False"
        _harmless(drill, other, repr(name), advice, Script.__name__)
