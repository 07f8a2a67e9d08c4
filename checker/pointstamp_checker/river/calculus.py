"""Replaying a River run's firings, one by one, in the model's interpreter of Brooklet.

Copies take a queue's items in several places at once, which no rule of the calculus does. So their
firings are not followed. The model fires the one operator that they stand for, as soon as it can,
and whatever comes after them must get just what that has produced.
"""

import time
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

from pointstamp.dataflow.flow import blueprint_of
from pointstamp.river.program import Arrangement, Feed, Input, Operator, Output, Program
from pointstamp.river.queues import as_rows
from pointstamp.river.topology import Topology, Unit, input_queues
from pointstamp_checker.bench import Bench, OutOfTimeError
from pointstamp_checker.river.recording import Firing, Recording, are_alike, picture
from pointstamp_checker.scenario import Inputs
from pointstamp_checker.snapshots import difference, records_of, show
from pointstamp_model import CopyError
from pointstamp_model.brooklet import Brooklet
from pointstamp_spec import brooklet_syntax


def followable(program: Program) -> Arrangement:
    """The program's arrangement, less the fission that may rightly change the order of a queue."""
    arrangement = program.arrangement
    units = Topology(program).units(arrangement.fused)
    exact = {name for unit in units if _has_one_answer(unit, program) for name in unit.names}
    return replace(arrangement, replicated=arrangement.replicated & exact, unordered=frozenset())


def _has_one_answer(unit: Unit, program: Program) -> bool:
    """Whether the model can tell what its copies take, and so what they must produce."""
    by_record = [i.name for i in program.inputs if isinstance(i, Input) and i.feed is Feed.RECORDS]
    cut_by_the_runtime = set(input_queues(program)).difference(by_record)
    is_chain = all(len(each.inputs) == 1 and not each.hears_ends for each in unit.operators)
    divides_items = not unit.is_stateless and any(q in program.packings for q in unit.inputs)
    return is_chain and not divides_items and cut_by_the_runtime.isdisjoint(unit.inputs)


def departure(recording: Recording, bench: Bench) -> str | None:
    """How a run in a `followable` arrangement differs from every run of the calculus, if at all."""
    try:
        return _first_departure(recording, bench)
    except (CopyError, OutOfTimeError):
        raise
    except Exception as error:  # The functions are the user's.
        return f"A run ended well, but in the calculus a function fails on its items: {error!r}"


def _first_departure(recording: Recording, bench: Bench) -> str | None:
    program, inputs = recording.program, bench.scenario.inputs
    replay = _Replay(program)
    for queue in replay.inputs_of_copies():
        conform = blueprint_of(bench.scenario.flow).input(queue).conform
        for epoch in inputs.get(queue, ()):
            replay.arrive(queue, as_rows(conform(epoch)))
    for number, firing in enumerate(recording.firings, 1):
        if time.monotonic() > bench.conditions.deadline:
            raise OutOfTimeError
        if firing.operator.name in program.arrangement.replicated:
            continue
        if fault := replay.follow(firing):
            return f"Firing {number:,} of a run, by {firing.operator.name}, {fault}."
    return replay.leftover() or replay.wrong_input(inputs) or replay.wrong_output(recording)


def records_in(output: Output, items: Sequence[Any]) -> list[Hashable]:
    batches = map(output.unpack, items) if output.unpack else [list(items)]
    return [record for batch in batches for record in records_of(batch)]


class _Replay:
    def __init__(self, program: Program) -> None:
        self._program = program
        ends = [_ports(each)[-1] for each in program.operators if each.hears_ends]
        self._arrived: dict[str, list[Any]] = {q: [] for q in [*input_queues(program), *ends]}
        """What has come from outside. The runtime decides where its blocks and epochs end."""
        operators = tuple(
            brooklet_syntax.Operator(o.name, o.function, _ports(o), o.outputs, o.reads, o.writes)
            for o in program.operators
        )
        outputs = tuple(output.queue for output in program.outputs)
        self._model = Brooklet(brooklet_syntax.Program(tuple(self._arrived), outputs, operators))
        self._now = self._model.initial(program.primed, program.variables)
        copied = (each for each in operators if each.name in program.arrangement.replicated)
        self._to_copies = [queue for each in copied for queue in each.inputs]

    def inputs_of_copies(self) -> list[str]:
        return [queue for queue in self._to_copies if queue in self._arrived]

    def arrive(self, queue: str, items: list[Any]) -> None:
        self._arrived[queue] += items
        self._now = self._model.push(self._now, queue, items)
        self._fire_for_copies()

    def follow(self, firing: Firing) -> str | None:
        queue = _ports(firing.operator)[firing.port]
        if queue in self._arrived and not self._now.queue(queue):
            self.arrive(queue, [firing.item])
        taken, head = [picture(firing.item)], list(map(picture, self._now.queue(queue)[:1]))
        if not are_alike(taken, head):
            return f"took {show(taken)} from {queue}, but that queue begins with {show(head)}"
        for name, read in zip(firing.operator.reads, firing.read, strict=True):
            stored = [picture(self._now.variable(name))]
            if not are_alike([read], stored):
                return f"read {show([read])} from ${name}, which holds {show(stored)}"
        self._now = self._model.fire(self._now, queue)
        self._fire_for_copies()
        return None

    def _fire_for_copies(self) -> None:
        while due := [queue for queue in self._to_copies if self._now.queue(queue)]:
            self._now = self._model.fire(self._now, due[0])

    def leftover(self) -> str | None:
        for queue in self._model.enabled(self._now):
            return (
                f"A run ended with {show(map(picture, self._now.queue(queue)))} still in {queue}."
            )
        return None

    def wrong_input(self, inputs: Inputs) -> str | None:
        consumed = {queue for operator in self._program.operators for queue in operator.inputs}
        for each in self._program.inputs:
            if not isinstance(each, Input) or each.name not in consumed.difference(self._to_copies):
                continue
            items = self._arrived[each.name]
            blocks = [items] if each.feed is Feed.RECORDS else items
            taken = [record for block in blocks for record in records_of(block)]
            given = [record for epoch in inputs.get(each.name, ()) for record in records_of(epoch)]
            is_same_bag = not any(difference(taken, given))
            if not (is_same_bag if each.feed is Feed.SCATTERED else are_alike(taken, given)):
                return f"A run took {show(taken)} from {each.name}, which was given {show(given)}."
        return None

    def wrong_output(self, recording: Recording) -> str | None:
        for output in self._program.outputs:
            epochs = sorted(place for place in recording.outputs if place[0] == output.name)
            published = [record for place in epochs for record in recording.outputs[place]]
            produced = records_in(output, self._now.queue(output.queue))
            if output.queue not in self._arrived and not are_alike(published, produced):
                return (
                    f"A run gave {show(published)} to the output {output.name!r}, but its firings "
                    f"produce {show(produced)}."
                )
        return None


def _ports(operator: Operator) -> tuple[str, ...]:
    """In the calculus, the ends of epochs come on a queue like any other."""
    return (*operator.inputs, *[f"the ends for {operator.name}"] * operator.hears_ends)
