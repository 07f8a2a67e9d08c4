"""Reads from start to end what cannot be cut: gzip, pipes, quoted CSV and other encodings."""

from collections.abc import Iterator, Sequence
from itertools import chain

from pointstamp.io.reading.bad_rows import count
from pointstamp.io.reading.epochs import Epochs
from pointstamp.io.reading.guessing import records_of
from pointstamp.io.reading.input_file import InputFile
from pointstamp.io.reading.parsers import block_size
from pointstamp.io.reading.partitions import FilePartitions
from pointstamp.io.reading.text_source import TextSource
from pointstamp.io.source import Bookmark, Item, SourceContext


class StreamSource(TextSource):
    """A bookmark holds the bytes that were read and not yet parsed. So a pipe loses none either."""

    def __init__(self, files: Sequence[InputFile]) -> None:
        super().__init__(files)
        self.bounded = all(file.size is not None for file in files)

    @property
    def _kind(self) -> str:
        ending = self.files[0].format.ending or "standard input"
        return f"{ending} that is read in sequence{self._layout}" if self.bounded else "a pipe"

    @property
    def _volatile(self) -> bool:
        return not self.bounded

    def read(self, context: SourceContext) -> Iterator[Item]:
        epochs = Epochs(context.epoch_size)
        saved = context.bookmark or {"extent": (0, 0), "offset": 0, "records_before": 0}
        first, records_before = saved["extent"][0], saved["records_before"]
        partitions = FilePartitions(context, self.files[0])
        if not context.bookmark:
            yield from partitions.declared(range(len(self.files)))
            yield from partitions.foreseen(self.files, self._first_rows)
        for index, file in enumerate(self.files[first:], first):
            records = records_of(file, context)
            offset, extent = (saved["offset"], saved["extent"][1]) if index == first else (0, 0)
            # Standard input may have begun in mid-file, and be wherever an earlier run left it.
            start = offset if file.format.gzipped else extent
            chunks = file.chunks(block_size(file.format, context), start)
            is_resuming = bool(context.bookmark) and index == first
            if is_resuming:
                records.restore(saved["unparsed"])
                chunks = chain([(b"", extent)], chunks)
            yield from partitions.entered(index, records_before)
            for chunk, extent in chain(chunks, [(None, file.size or 0)]):
                offset += len(chunk or b"")
                records.add(chunk or b"", is_last=chunk is None)
                place = {"extent": (index, extent), "offset": offset, "unparsed": records.state}
                runs = records.take(is_last=chunk is None)
                yield Bookmark(place | {"records_before": records_before})
                yield from epochs.cut_runs(runs, records_before)
                records_before += count(runs)
                # Only now are the saved bytes parsed, and the header may be among them.
                if is_resuming and file.size is None:
                    records.expect_new_writer()
                is_resuming = False
            yield from partitions.ended(index, records_before)
