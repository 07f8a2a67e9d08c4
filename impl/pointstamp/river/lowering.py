"""From a Brooklet program to a dataflow."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

from pointstamp import Dataflow, Stream, Vertex
from pointstamp.river.copies import Joiner, KeyedCopy, Splitter, StatelessCopy
from pointstamp.river.firing import Machine
from pointstamp.river.layout import Mode, Site, lay_out
from pointstamp.river.optimiser.decision import Decision
from pointstamp.river.program import Feed, Input, Program
from pointstamp.river.queues import Inlet, Outlet, ToCopies, ToStation, key_of
from pointstamp.river.scattered import ScatteredCopy
from pointstamp.river.stations import LockClass, Starter, Wiring
from pointstamp.river.topology import Unit
from pointstamp.river.validation import validate

_INLETS = {
    Feed.RECORDS: Inlet.ITEMS,
    Feed.BLOCKS: Inlet.BLOCK,
    Feed.SCATTERED: Inlet.SCATTERED_BLOCK,
}


class RiverFlow(Dataflow):
    """A dataflow that remembers its program, for `explain` and for the checker."""

    def __init__(self, program: Program) -> None:
        super().__init__()
        self.program = program
        self.decisions: Sequence[Decision] = ()
        """The optimiser's, if it made the program's arrangement."""


def lower(program: Program) -> RiverFlow:
    """The program as it is arranged. It is not optimised here."""
    validate(program)
    return _Lowering(program).build()


class _Carrier(NamedTuple):
    """The stream that carries a queue."""

    stream: Stream[Any]
    inlet: Inlet
    is_ordered: bool = True

    def towards(self, key: int) -> Stream[Any]:
        is_addressed = self.inlet is Inlet.PARCELS
        return self.stream.exchange(key_of) if is_addressed else self.stream.gather(key)


class _Lowering:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._flow = RiverFlow(program)
        self._sites = lay_out(program)
        self._consumers = {queue: site for site in self._sites for queue in site.unit.inputs}
        self._outputs = {output.queue: output for output in program.outputs}
        self._carriers: dict[str, _Carrier] = {}

    def build(self) -> RiverFlow:
        self._open_inputs()
        add = {
            Mode.SINGLE: self._add_single,
            Mode.STATELESS: self._add_stateless,
            Mode.KEYED: self._add_keyed,
        }
        for site in self._sites:
            add[site.mode](site)
        for queue, output in self._outputs.items():
            stream = self._carriers[queue].stream
            stream.output(output.name, output.columns, order_dependent=output.order_dependent)
        return self._flow

    def _open_inputs(self) -> None:
        for each in self._program.inputs:
            if isinstance(each, Input):
                ordered = each.feed is not Feed.SCATTERED
                stream = self._flow.input(
                    each.name, each.columns, sample=each.sample, ordered=ordered
                )
                self._carriers[each.name] = _Carrier(stream, _INLETS[each.feed], ordered)
            else:
                for queue, stream in zip(each.queues, each.open(self._flow), strict=True):
                    self._carriers[queue] = _Carrier(stream, Inlet.ITEMS)
        self._any_input = next(iter(self._carriers.values())).stream
        for queue, carrier in list(self._carriers.items()):
            site = self._consumers.get(queue)
            if site is None or (site.mode is Mode.STATELESS and carrier.is_ordered):
                self._add_relay(queue, "intake")

    @cached_property
    def _waking(self) -> _Carrier:
        return _Carrier(self._any_input.apply(Starter, name="(start)"), Inlet.WAKING)

    def _add_relay(self, queue: str, purpose: str) -> None:
        self._add_lock_class(Unit((), (queue,), (queue,)), 0, f"{queue}/{purpose}")

    def _add_single(self, site: Site) -> None:
        self._add_lock_class(site.unit, site.key, site.name)

    def _add_lock_class(self, unit: Unit, key: int, name: str) -> None:
        machine = Machine(unit, self._program)
        carriers = [self._carriers[queue] for queue in unit.inputs]
        if machine.primed or not carriers:
            carriers.append(self._waking)
        wiring = self._wiring(key, carriers, unit.outputs)
        inputs = [carrier.towards(key) for carrier in carriers]
        streams = _apply(partial(LockClass, wiring, machine), inputs, len(unit.outputs), name)
        self._carry(unit.outputs, streams, key)

    def _add_stateless(self, site: Site) -> None:
        unit = site.unit
        (carrier,) = (self._carriers[queue] for queue in unit.inputs)
        unordered = self._program.arrangement.unordered
        is_ordered = {q: carrier.is_ordered and q not in unordered for q in unit.outputs}
        collected = [
            queue for queue in unit.outputs if queue in self._outputs and is_ordered[queue]
        ]
        outlets = [
            ToStation(0) if queue in collected else self._outlet(queue, is_ordered[queue])
            for queue in unit.outputs
        ]
        wiring = Wiring(site.key, [carrier.inlet], outlets)
        stays = carrier.inlet is Inlet.SCATTERED_BLOCK
        source = carrier.stream if stays else carrier.towards(site.key)
        kind = ScatteredCopy if stays else StatelessCopy
        factory = partial(kind, wiring, Machine(unit, self._program))
        streams = _apply(factory, [source], len(outlets), site.name)
        for queue, stream in zip(unit.outputs, streams, strict=True):
            self._carriers[queue] = _Carrier(stream, Inlet.PARCELS, is_ordered[queue])
        for queue in collected:
            self._add_relay(queue, "in order")

    def _add_keyed(self, site: Site) -> None:
        (operator,), key, program = site.unit.operators, site.key, self._program
        carriers = [self._carriers[queue] for queue in operator.inputs]
        splitter = partial(Splitter, self._wiring(key, carriers, ()), operator, program)
        inputs = [carrier.towards(key) for carrier in carriers]
        (tasks,) = _apply(splitter, inputs, 1, f"{site.name}/split")

        wiring = Wiring(key, [Inlet.PARCELS], (), is_in_epoch_order=True)
        copy = partial(KeyedCopy, wiring, Machine(site.unit, program))
        (answers,) = _apply(copy, [tasks.exchange(key_of)], 1, f"{site.name}/copy")

        carrier = _Carrier(answers, Inlet.PARCELS, is_ordered=False)
        joiner = partial(Joiner, self._wiring(key, [carrier], operator.outputs), operator, program)
        streams = _apply(joiner, [carrier.towards(key)], len(operator.outputs), f"{site.name}/join")
        self._carry(operator.outputs, streams, key)

    def _wiring(self, key: int, carriers: Sequence[_Carrier], outputs: Sequence[str]) -> Wiring:
        inlets = [carrier.inlet for carrier in carriers]
        is_in_epoch_order = len(carriers) == 1 and carriers[0].is_ordered
        return Wiring(key, inlets, [self._outlet(queue) for queue in outputs], is_in_epoch_order)

    def _outlet(self, queue: str, keeps_order: bool = True) -> Outlet:
        if queue in self._outputs:
            return self._outputs[queue]
        site = self._consumers[queue]
        return ToCopies() if site.mode is Mode.STATELESS else ToStation(site.key, keeps_order)

    def _carry(self, queues: Sequence[str], streams: Sequence[Stream[Any]], key: int) -> None:
        for queue, stream in zip(queues, streams, strict=True):
            # Records that wait for an output then move with their station, and stay in order.
            carried = stream.gather(key) if queue in self._outputs else stream
            self._carriers[queue] = _Carrier(carried, Inlet.PARCELS)


def _apply(
    factory: Callable[[], Vertex], inputs: Sequence[Stream[Any]], outputs: int, name: str
) -> Sequence[Stream[Any]]:
    first, *others = inputs
    streams = first.apply(factory, *others, outputs=outputs, name=name)
    return [streams] if isinstance(streams, Stream) else list(streams)
