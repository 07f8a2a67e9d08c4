"""Driving an input with event time from a source."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from time import thread_time

from pointstamp.dataflow.blueprint import as_batch
from pointstamp.dataflow.flow import Dataflow, blueprint_of
from pointstamp.errors import CheckpointError, InputError, failure
from pointstamp.io.intake.event_source import EventSource, Place
from pointstamp.io.intake.pace import EPOCH_SIZE, Pace, paces
from pointstamp.io.marks import Ended, FromPartition, Mark, Partitions, ReaderEnded
from pointstamp.io.source import Advance, Bookmark, Cutting, Item, Position, Source, SourceContext
from pointstamp.io.writing.late_columns import LateColumns, late_columns
from pointstamp.runtime.injector import Injector
from pointstamp.runtime.inputs import InputHandle, NoteBookmark, drain
from pointstamp_spec.vertex import Batch

_BEGINNING = Position()


def with_event_time(
    flow: Dataflow, sources: Mapping[str, Source], workers: int, epoch_size: int | None
) -> tuple[dict[str, Source], dict[str, Pace]]:
    """The sources to run, and the pace of each input that has event time."""
    intakes = {
        name: intake
        for name in blueprint_of(flow).schemas
        if (intake := blueprint_of(flow).input(name).intake)
    }
    pace_of = paces(intakes, sources, workers, epoch_size or EPOCH_SIZE)
    wrapped = {
        name: EventSource(name, source, intakes[name], pace_of[name])
        for name, source in sources.items()
        if name in intakes
    }
    return {**sources, **wrapped}, pace_of


def late_columns_for(
    output: str, flow: Dataflow, sources: Mapping[str, Source]
) -> Callable[[], LateColumns] | None:
    """What finds the columns of an output, if that has an input's late rows as they were read."""
    for name, intake in blueprint_of(flow).intakes.items():
        if intake.late == output and intake.late_as_read and intake.columns:
            context = SourceContext(name, prefers_arrow=True, _intake=intake)
            return cache(partial(late_columns, sources.get(name), context))
    return None


def drain_of(source: Source) -> Callable[..., None]:
    """`drain` for this source, or its counterpart for event time."""
    if isinstance(source, EventSource):
        return partial(_drain_events, source)
    return partial(drain, source)


def _drain_events(
    source: EventSource,
    context: SourceContext,
    handle: InputHandle,
    start: Position = _BEGINNING,
    note_bookmark: NoteBookmark | None = None,
    is_ending: Callable[[], bool] = lambda: False,
) -> None:
    place = Place.at(start)
    injector = Injector(
        handle,
        source.intake,
        source.pace,
        place,
        note_bookmark,
        replays=bool(source.replayable),
        is_alone=context.readers == 1,
        has_backlog=source.source._has_backlog,
    )
    context = replace(
        context,
        epoch_size=context.epoch_size or EPOCH_SIZE,
        bookmark=place.bookmark,
        _intake=source.intake,
    )
    try:
        handle.advance(max(start.epoch, handle.epoch))
        reader = _Reader(source, context, injector)
        injector.begin(is_ending)
        for item in source.read(context):
            with injector.working():
                reader.take(item)
            if is_ending():
                return
        with injector.working():
            reader.end()
    except (Exception, SystemExit) as error:
        raise failure(f"the source of input {context.input!r}", error) from error
    finally:
        injector.stop_ticking()


class _Reader:
    """Hands a source's items to an injector. Where a parallel source names no partition, each
    reader is one."""

    def __init__(self, source: EventSource, context: SourceContext, injector: Injector) -> None:
        self._context = context
        self._injector = injector
        self._generation = len(injector.place.earlier_readers)
        self._epoch = injector.place.epoch
        if not source.replayable and not source.pace.is_live:
            self._epoch = injector.handle.epoch
        # A user's source may well spend its wait in computing.
        self._parses = source.source._cutting in (Cutting.BY_SIZE, Cutting.AS_FETCHED)
        self._computed = thread_time()
        self._own: str | None = None
        if source.parallel and source.source._cutting is Cutting.UNKNOWN:
            self._own = _partition_of(context.reader, self._generation)
            self._take_over()

    def take(self, item: Item) -> None:
        if self._parses:
            self._injector.discount(thread_time() - self._computed)
        self._inject(item)
        self._computed = thread_time()

    def _inject(self, item: Item) -> None:
        injector = self._injector
        if isinstance(item, Bookmark):
            injector.bookmark(item.value, self._epoch)
        elif isinstance(item, Advance):
            self._advance(self._epoch + 1 if item.epoch is None else item.epoch)
        else:
            batch = [item] if isinstance(item, Mark) else as_batch(self._context.input, item)
            if self._own and len(batch) and not injector.place.is_by_reader:
                self._settle_partitions(batch)
            injector.send(batch)
            if isinstance(item, FromPartition):
                injector.watch(item.partition)

    def end(self) -> None:
        context, injector = self._context, self._injector
        if injector.to_skip:
            raise CheckpointError(f"input {context.input!r} has fewer records than it had before")
        own = [Ended(self._own)] if self._own else []
        injector.close(*own, ReaderEnded(context.reader, context.readers, self._generation))

    def _advance(self, epoch: int) -> None:
        if not isinstance(epoch, int) or epoch < self._epoch:
            raise InputError(
                f"input {self._context.input!r} is at epoch {self._epoch}, "
                f"and cannot go to {epoch!r}"
            )
        self._epoch = epoch
        self._injector.advance(epoch)

    def _take_over(self) -> None:
        injector, place = self._injector, self._injector.place
        assert self._own
        if place.partition is None:
            injector.numberer.partition = self._own
        elif place.partition != self._own:
            self._own = None
            return
        injector.watch(self._own)
        if place.is_by_reader and place.earlier_readers:
            self._declare()
            for generation, readers in enumerate(place.earlier_readers):
                injector.mark(*[Ended(_partition_of(each, generation)) for each in range(readers)])

    def _settle_partitions(self, first: Batch) -> None:
        """The first thing that a reader yields shows whether the source names its partitions."""
        assert self._own
        if isinstance(first, list) and isinstance(first[0], FromPartition | Partitions):
            self._injector.unwatch(self._own)
            self._injector.numberer.partition, self._own = 0, None
        else:
            self._declare()

    def _declare(self) -> None:
        readers = range(self._context.readers)
        self._injector.mark(Partitions([_partition_of(each, self._generation) for each in readers]))
        self._injector.place = replace(self._injector.place, is_by_reader=True)


def _partition_of(reader: int, generation: int) -> str:
    return f"reader {reader} of generation {generation}" if generation else f"reader {reader}"
