"""A data set that is open for reading."""

import os
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from pointstamp import InputError
from pointstamp.warp.fdb import manifest, scanning, sharding
from pointstamp.warp.fdb.conditions import Condition
from pointstamp.warp.fdb.declarations import Index
from pointstamp.warp.fdb.manifest import Manifest
from pointstamp.warp.fdb.reading import Reader
from pointstamp.warp.statistics import Statistics

_PARTS_TO_COMPLETE_FROM = 16


@dataclass(frozen=True)
class Shard:
    """The rows that one worker reads. Those with equal shard keys are in one shard."""

    number: int
    rows: int
    parts: tuple[tuple[int, int], ...]
    """Each as a segment's position, and its own within that."""


@dataclass(frozen=True)
class Database:
    """A snapshot: later writes do not change what it reads."""

    path: Path
    _manifest_bytes: bytes = field(repr=False)

    @staticmethod
    def open(path: str | os.PathLike[str]) -> "Database":
        folder = Path(path).absolute()
        try:
            database = Database(folder, (folder / manifest.NAME).read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            cause = f"it has no {manifest.NAME}" if folder.exists() else "it does not exist"
            raise InputError(
                f"{path} is no data set: {cause}. Make one with `pointstamp warp ingest`"
            ) from None
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        _reader_of(database)
        return database

    @property
    def manifest(self) -> Manifest:
        return _reader_of(self).manifest

    @property
    def schema(self) -> pa.Schema:
        return self.manifest.schema

    @property
    def shard_key(self) -> str | None:
        return self.manifest.shard_key

    @property
    def rows(self) -> int:
        return sum(part.rows for segment in self.manifest.segments for part in segment.parts)

    @property
    def indices(self) -> dict[str, frozenset[str]]:
        kinds: dict[str, frozenset[str]] = {}
        for index in self.manifest.indices:
            kinds[index.field] = kinds.get(index.field, frozenset()) | {index.kind}
        return kinds

    @property
    def virtual_fields(self) -> dict[str, Index]:
        stored = _reader_of(self).fields.stored
        return {each.field: each for each in self.manifest.indices if each.field not in stored}

    def files(self, column_set: str | None = None) -> list[Path]:
        """The Parquet files of a column set, by default the first."""
        at = 0 if column_set is None else list(self.manifest.column_sets).index(column_set)
        return [
            self.path / segment.name / manifest.data_name(part, at)
            for segment in self.manifest.segments
            for part in range(len(segment.parts))
        ]

    def check(self, condition: Condition) -> None:
        """Refuses an unknown field, or a value that its field cannot be compared with."""
        empty = pa.RecordBatch.from_pylist([], self.schema)
        scanning.matches(condition, empty, _reader_of(self).fields)

    def shards(self, condition: Condition | None = None, sample: float = 1.0) -> list[Shard]:
        """Those of the sample that may have rows which meet the condition."""
        reader = _reader_of(self)
        strata = sharding.sampled_strata(self.manifest.strata, sample)
        if condition is not None:
            self.check(condition)
            strata &= sharding.strata_for(condition, self.manifest)
        members: dict[int, list[tuple[int, int]]] = {}
        earlier_parts = 0
        segments = self.manifest.segments
        for at, segment in enumerate(segments):
            everything = range(len(segment.parts))
            for part in everything if condition is None else reader.parts_for(segment, condition):
                stratum = segment.parts[part].stratum
                if stratum in strata:
                    number = earlier_parts + part if self.shard_key is None else stratum
                    members.setdefault(number, []).append((at, part))
            earlier_parts += len(segment.parts)
        return [
            Shard(number, sum(segments[at].parts[part].rows for at, part in parts), tuple(parts))
            for number, parts in sorted(members.items())
        ]

    def read(
        self,
        shard: Shard,
        condition: Condition | None,
        schema: pa.Schema,
        use_indices: bool = True,
        statistics: Statistics | None = None,
    ) -> Iterator[pa.RecordBatch]:
        """Exactly the rows that meet the condition, with only the fields of `schema`.

        It may ask for a top-level field of text as a dictionary, which spares decoding it.
        """
        reader = _reader_of(self)
        statistics = statistics or Statistics()
        statistics.shards += 1
        for at, part in shard.parts:
            segment = reader.manifest.segments[at]
            yield from reader.read(segment, part, condition, schema, use_indices, statistics)

    def values(self, field: str, prefix: str = "", limit: int = 50) -> list[str]:
        """Some that begin so, in any case, to complete a query. A text index gives words."""
        found: set[str] = set()
        start = unicodedata.normalize("NFD", prefix)
        for values in self._some_values(field):
            texts = pc.unique(values).drop_null().cast(pa.string())
            fits = pc.starts_with(pc.utf8_normalize(texts, "NFD"), start, ignore_case=True)
            found.update(texts.filter(fits).sort()[:limit].to_pylist())
        if self.indices.get(field) == frozenset(["text"]):
            found = {unicodedata.normalize("NFC", word) for word in found}
        return sorted(found)[:limit]

    def _some_values(self, name: str) -> Iterator[pa.Array]:
        reader = _reader_of(self)
        try:
            source = reader.fields.value(name)
        except InputError:
            return
        if pa.types.is_binary(source.type) or pa.types.is_fixed_size_binary(source.type):
            return
        tops = pa.schema(
            {each.steps[0]: self.schema.field(each.steps[0]).type for each in source.columns}
        )
        # The smallest strata come last, and have every common value in the fewest rows.
        for shard in self.shards()[-_PARTS_TO_COMPLETE_FROM:]:
            at, part = shard.parts[0]
            bins = reader.index(self.manifest.segments[at], part, name, ("tag", "text"))
            if bins is not None and bins.lows.type == source.type:
                yield bins.lows
            else:
                yield source.elements(next(self.read(shard, None, tops))).values


@lru_cache(maxsize=64)
def _reader_of(database: Database) -> Reader:
    return Reader(database.path, Manifest.from_bytes(database._manifest_bytes, database.path))
