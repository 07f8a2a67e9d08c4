"""The input's records, which are lines or tuples, and the sample that the checker feeds."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import Any

from pointstamp import InputError
from pointstamp.river.expressions.types import BOOL, FLOAT, INT, STRING, Array, Scalar, Type
from pointstamp.river.program import Feed, Input
from pointstamp.river.sawzall import times
from pointstamp.river.sawzall.types import TIME, Tuple
from pointstamp.syntax.source import Span

INPUT = "input"
SAMPLE = "sample_input"

_AT_ONCE = 1024
"""So few records become Python's at a time, so that they stay in the processor's cache."""

_SOME_VALUES: dict[Type, list[Any]] = {
    STRING: ["a b", "1", "a b", "2", "c"],
    INT: [1, 2, 1, 0, 3],
    FLOAT: [0.5, 2.0, 0.5, 0.0, -1.5],
    BOOL: [True, False, True, True, False],
    TIME: [hours * times.CONSTANTS["HOUR"] for hours in (0, 1, 0, 24, 25)],
}


@dataclass(frozen=True)
class Records:
    type: Type

    def as_input(self, stated: tuple[Any, Type, Span] | None) -> Input:
        epochs = self._stated_sample(*stated) if stated else self._default_sample()
        if not isinstance(self.type, Tuple):
            return Input(INPUT, Feed.SCATTERED, sample=epochs)
        columns = {str(each.name): _column_type(each.type) for each in self.type.members}
        sample = [self._with_times(epoch, times.as_datetime) for epoch in epochs]
        return Input(INPUT, Feed.SCATTERED, columns, sample)

    def of_block(self, block: Any) -> Iterable[Any]:
        """A block is a list, or an Arrow batch."""
        pieces = (block[at : at + _AT_ONCE] for at in range(0, len(block), _AT_ONCE))
        return chain.from_iterable(map(self._of_piece, pieces))

    def _of_piece(self, block: Any) -> Sequence[Any]:
        if isinstance(self.type, Tuple):
            if not isinstance(block, list):
                block = list(zip(*(column.to_pylist() for column in block.columns), strict=True))
            return self._with_times(block, times.from_datetime)
        if not isinstance(block, list):
            is_text = block.schema.names == ["line"]
            block = block.column(0).to_pylist() if is_text else block.to_pylist()
        if not set(map(type, block)) <= {str}:
            raise InputError(
                "this program reads lines of text; for a table, declare its columns, "
                "as in `row: {name: string, size: int} = input;`"
            )
        lines: list[str] = block
        return lines

    def as_text(self, record: Any) -> str:
        if not isinstance(self.type, Tuple):
            return str(record)
        (row,) = self._with_times([record], times.as_text)
        names = [member.name for member in self.type.members]
        return json.dumps(dict(zip(names, row, strict=True)), ensure_ascii=False)

    def _with_times(self, rows: Sequence[Any], convert: Any) -> Sequence[Any]:
        assert isinstance(self.type, Tuple)
        are_times = [member.type == TIME for member in self.type.members]
        if not any(are_times):
            return rows
        return [
            tuple(
                convert(cell) if is_time and cell is not None else cell
                for is_time, cell in zip(are_times, row, strict=True)
            )
            for row in rows
        ]

    def _stated_sample(self, value: Any, kind: Type, span: Span) -> list[list[Any]]:
        if kind not in (Array(self.type), Array(Array(self.type))):
            raise span.error(f"this must be an array of {self.type}, or an array of such epochs")
        epochs = [value] if kind == Array(self.type) else value
        as_record: Any = tuple if isinstance(self.type, Tuple) else str
        return [[as_record(record) for record in epoch] for epoch in epochs]

    def _default_sample(self) -> list[list[Any]]:
        records = _SOME_VALUES[STRING]
        if isinstance(self.type, Tuple):
            columns = [_SOME_VALUES[member.type] for member in self.type.members]
            records = list(zip(*columns, strict=True))
        return [records[:3], records[3:]]


def _column_type(kind: Type) -> type:
    assert isinstance(kind, Scalar)
    return datetime if kind == TIME else kind.python
