"""The supervisor's record of how far each input has got."""

from collections.abc import Mapping, Sequence
from typing import Any

from pointstamp.errors import CheckpointError, InputError, failure
from pointstamp.io.intake.event_source import EventSource
from pointstamp.io.source import Position, Source
from pointstamp.recovery import pickling
from pointstamp.recovery.frames import Frame
from pointstamp.recovery.input_log import InputLog
from pointstamp.recovery.manifest import Manifest
from pointstamp.support.stored import clipped
from pointstamp.worker.effects import Saved


class SourceKeeper:
    """A parallel source is read again from its readers' positions. Any other input is logged."""

    def __init__(self, names: Sequence[str], sources: Mapping[str, Source], workers: int) -> None:
        for name, source in sources.items():
            _check_replayable(name, source)
        parallel = {name for name, source in sources.items() if source.parallel}
        self.logs = {name: InputLog(name, workers) for name in names if name not in parallel}
        self.volatile = [
            log for name, log in self.logs.items() if name not in sources or sources[name]._volatile
        ]
        """The logs of what could not be had again if this process died."""
        self.positions: dict[str, list[Position]] = {n: [Position()] * workers for n in parallel}
        self.sources = sources
        self._workers = workers
        self._is_loaded = False

    def kind_of(self, name: str) -> str:
        """How an input is read. Positions mean nothing to a reader of another kind."""
        return self.sources[name]._kind if name in self.sources else "sent by the program"

    def verify(self, manifest: Manifest) -> None:
        for name, evidence in manifest.inputs.items():
            try:
                if evidence is not None:
                    self.sources[name]._verify(evidence)
            except CheckpointError as error:
                raise CheckpointError(
                    f"input {name!r} {error}. Put it back, or start afresh in another folder"
                ) from None
            except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
                # Each kind of source has evidence of its own form, and no two are checked alike.
                raise CheckpointError(
                    f"the checkpoint is damaged: what it says of input {name!r:.80} is malformed "
                    f"({clipped(repr(error))})"
                ) from None

    def load(self, frames: list[Frame]) -> None:
        for (kind, name, *_), _ in frames:
            if name not in (self.positions if kind == "position" else self.logs):
                raise CheckpointError(
                    f"the checkpoint is damaged: it has a {kind} frame for {name!r:.80}, and no "
                    "input of that name has those"
                )
        # In a process that has survived, the logs hold more than the store does.
        for name, log in self.logs.items() if not self._is_loaded else ():
            log.load([(label, body) for label, body in frames if label[1] == name])
        self._is_loaded = True
        self.positions.update(self.positions_in(frames))

    def positions_in(self, frames: list[Frame]) -> dict[str, list[Position]]:
        """Where the readers of each parallel source begin."""
        positions = {}
        for name in self.positions:
            saved = [
                Position(*pickling.loads(body, f"the position of input {name!r}"))
                for label, body in frames
                if (label[0], label[1]) == ("position", name)
            ]
            positions[name] = self._resume(name, saved)
        return positions

    def frames(
        self, snapshots: Sequence[Saved], readers: Sequence[Mapping[str, Any]]
    ) -> list[Frame]:
        """For a checkpoint. `readers` has each worker's pickled positions."""
        frames: list[Frame] = []
        for name, log in self.logs.items():
            frames += log.remainder([saved.fed[name] for saved in snapshots])
        for name in self.positions:
            frames += [(("position", name, reader), of[name]) for reader, of in enumerate(readers)]
            self.positions[name] = [Position(*pickling.loads(of[name], name)) for of in readers]
        return frames

    def note_commit(self) -> None:
        """The frames that were last taken from the logs are in the store."""
        for log in self.logs.values():
            if position := log.taken_at:
                log.taken_at = None
                log.on_commit(position)

    def places(self, snapshots: Sequence[Saved]) -> dict[str, tuple[list[Position], bool]]:
        """Each source's positions as `frames` has just saved them, and whether it has ended."""
        places = {name: ([log.position], log.is_closed) for name, log in self.logs.items()}
        for name, positions in self.positions.items():
            places[name] = positions, all(saved.part.epochs[name] is None for saved in snapshots)
        return places

    def evidence(
        self, places: Mapping[str, tuple[list[Position], bool]], earlier: Mapping[str, Any]
    ) -> dict[str, Any]:
        return {
            name: source._evidence(*places[name], earlier.get(name))
            for name, source in self.sources.items()
        }

    def _resume(self, name: str, saved: list[Position]) -> list[Position]:
        if not saved:
            return [Position()] * self._workers
        try:
            return list(self.sources[name].resume(saved, self._workers))
        except NotImplementedError:
            raise CheckpointError(
                f"input {name!r} cannot move from {len(saved)} to {self._workers} workers: its "
                f"source does not define resume(). Resume with --workers {len(saved)}"
            ) from None
        except Exception as error:
            raise failure(f"the source of input {name!r}", error) from error


def _check_replayable(name: str, source: Source) -> None:
    source = source.source if isinstance(source, EventSource) else source
    if source.replayable is None:
        raise InputError(
            f"the source of input {name!r} must say whether it can be read again: to use it with "
            f"checkpoints, set replayable = True or False on {type(source).__name__}"
        )
    if source.parallel and not source.replayable:
        raise InputError(
            f"the source of input {name!r} cannot be read again, so it must be logged, and only "
            f"the calling process logs: set parallel = False on {type(source).__name__}"
        )
