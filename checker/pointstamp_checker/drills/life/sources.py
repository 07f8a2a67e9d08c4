"""The inputs of a simulated job, in each of the ways that a real one can get them."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

from pointstamp import CheckpointError
from pointstamp.io.source import Advance, Bookmark, Position, Source, SourceContext
from pointstamp.runtime.codec import decode_batch, encode_batch
from pointstamp_spec.program import Program
from pointstamp_spec.vertex import Batch

INPUT_KINDS = ("sent by the program", "read by the supervisor", "read by the workers")


class Piece(NamedTuple):
    """One of an input's batches, from a record on."""

    epoch: int
    number: int
    start: int = 0


class Script(Source):
    """Replays the batches that a program has for an input. A bookmark lists what is left."""

    replayable: bool | None = True

    def __init__(self, program: Program, name: str, parallel: bool) -> None:
        self.parallel = parallel
        self.has_changed = False
        self._bodies: list[bytes] = []
        self._lengths: list[int] = []
        self.pieces: list[Piece] = []
        for worker in range(program.workers):
            epoch = 0
            for batch, next_epoch in program.scripts[worker, name]:
                if len(batch):
                    self.pieces.append(Piece(epoch, len(self._bodies)))
                    self._bodies.append(bytes(encode_batch(batch, f"input {name!r}")))
                    self._lengths.append(len(batch))
                epoch = next_epoch or epoch
        self.pieces.sort()

    def batch(self, piece: Piece) -> Batch:
        return decode_batch(self._bodies[piece.number], "an input")[piece.start :]

    def after(self, pieces: Sequence[Piece], records: int) -> list[Piece]:
        """What is left of the pieces when so many records have been taken."""
        left = []
        for piece in pieces:
            length = self._lengths[piece.number] - piece.start
            if records < length:
                left.append(piece._replace(start=piece.start + records))
            records = max(0, records - length)
        return left

    def read(self, context: SourceContext) -> Iterator[Batch | Advance | Bookmark]:
        epoch, pieces = self._share(context.bookmark, context.reader, context.readers)
        for taken, piece in zip(count(), pieces):
            if taken % 2:
                yield Bookmark((epoch, pieces[taken:]))
            yield from [Advance()] * (piece.epoch - epoch)
            epoch = piece.epoch
            yield self.batch(piece)

    def resume(self, positions: Sequence[Position], readers: int) -> Sequence[Position]:
        if len(positions) == readers:
            return positions
        left: list[Piece] = []
        for reader, (bookmark, _, records) in enumerate(positions):
            left += self.after(self._share(bookmark, reader, len(positions))[1], records)
        return [Position((0, sorted(left)[reader::readers])) for reader in range(readers)]

    def _share(self, bookmark: Any, reader: int, readers: int) -> tuple[int, list[Piece]]:
        return bookmark or (0, self.pieces[reader::readers])

    def _evidence(self, positions: Sequence[Position], is_closed: bool, earlier: Any) -> Any:
        checkpoints = earlier["checkpoints"] + 1 if earlier else 1
        return {"readers": len(positions), "is_closed": is_closed, "checkpoints": checkpoints}

    def _verify(self, evidence: Any) -> None:
        if self.has_changed and evidence["checkpoints"]:
            raise CheckpointError("has been rewritten")
