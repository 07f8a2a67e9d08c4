"""CSV and TSV. A first reading finds, for each column, a type that holds all of its values."""

import unicodedata
from collections import deque
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from pointstamp import File, InputError, read_batches
from pointstamp.support.numbers import plain_numbers
from pointstamp.warp.fdb.sources.source import USUAL_MISSING, Source, signs_in

_SPACES = " \t\u00a0\u202f\u2009"
_MARKS = (".", ",")
_CODE = r"^([-+]?0\d|\+\d+$|-?0[xX])"
"""What a number would not give back: a leading zero, or the plus of a telephone number."""
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = rf"(?i)^\d{{4}}[-/.]\d\d?[-/.]\d|^\d\d?[-/.]\d\d?[-/.]\d\d|^\d{{8}}T\d|{_MONTH}.*\d{{4}}"


def table_source(file: File, types: Mapping[str, pa.DataType], named: Collection[str]) -> Source:
    """Columns in `named` take that spelling, whatever their letter case in the file."""
    guesses: dict[str, _Guess] = {}
    signs, usual_signs = (pa.array(signs_in(each)) for each in (file.missing, USUAL_MISSING))
    before, has_usual_signs = 0, False
    for batch in read_batches(file):
        assert isinstance(batch, pa.RecordBatch)
        names = _respelled(batch.schema.names, [*types, *named])
        for name, column in zip(names, batch.columns, strict=True):
            guess = guesses.setdefault(name, _Guess())
            if name not in types:
                guess.see(column, before, signs)
            elif types[name] != pa.string():
                has_usual_signs |= pc.is_in(_trimmed(column), usual_signs[1:]).true_count > 0
        before += batch.num_rows
    if not guesses:
        raise InputError(f"{file} is empty: it has not even a header")
    if has_usual_signs and file.missing is None:
        file = replace(file, missing=USUAL_MISSING)
    mark = _decimal_mark(file, guesses.values())
    kinds = {name: types.get(name) or guess.type(mark) for name, guess in guesses.items()}
    doubts = {
        name: guess.doubt
        for name, guess in guesses.items()
        if guess.doubt and kinds[name] == pa.string()
    }
    for name, kind in kinds.items():
        if name not in types and pa.types.is_temporal(kind):
            try:
                deque(read_batches(file, {name: kind}), maxlen=0)
            except InputError as error:
                kinds[name], doubts[name] = pa.string(), str(error)
    return Source(pa.schema(kinds), read_batches(file, kinds) if before else [], doubts)


class _Guess:
    """The types that all of a column's values so far would fit."""

    def __init__(self) -> None:
        self.marks = set(_MARKS)
        """The decimal marks under which they are numbers."""
        self.doubt: str | None = None
        self._whole_under = set(_MARKS)
        self._may_be_bool = self._may_be_date = True
        self._is_filled = self._has_clock = self._has_nanoseconds = False
        self._needs_all_digits = self._has_numbers = False

    def see(self, column: pa.Array, before: int, signs: pa.Array) -> None:
        if not (self.marks or self._may_be_bool or self._may_be_date):
            return
        trimmed = _trimmed(column)
        texts = trimmed.filter(pc.invert(pc.is_in(trimmed, signs)))
        if not len(texts):
            return
        self._is_filled = True
        if self._may_be_bool:
            self._may_be_bool = _all_match(texts, "(?i)^(true|false)$")
        if self._may_be_date:
            self._may_be_date = _all_match(texts, _DATE)
            self._has_clock |= _any_match(texts, r":|\dT\d")
            self._has_nanoseconds |= _any_match(texts, r":\d\d[.,]\d{7}")
        if self.marks and (culprit := self._see_numbers(texts)) and self._has_numbers:
            row = before + pc.index(trimmed, culprit).as_py() + 1
            self.doubt = f"row {row} holds {culprit[:60]!r}"

    def type(self, mark: str) -> pa.DataType:
        if not self._is_filled:
            return pa.string()
        if mark in self.marks and self._has_numbers:
            if mark in self._whole_under:
                return pa.int64()
            if not self._needs_all_digits:
                return pa.float64()
            self.doubt = "it has an integer that a double would round"
        elif self.marks and self._has_numbers:
            self.doubt = "its decimal mark is not that of the other columns"
        if self._may_be_date:
            unit = "ns" if self._has_nanoseconds else "us"
            return pa.timestamp(unit, "UTC") if self._has_clock else pa.date32()
        return pa.bool_() if self._may_be_bool else pa.string()

    def _see_numbers(self, texts: pa.Array) -> str | None:
        """Gives a value that is no number, if there is one."""
        codes = texts.filter(pc.match_substring_regex(texts, _CODE))
        if len(codes):
            self.marks, self._has_numbers = set(), True
            return str(codes[0])
        if _casts(texts, pa.int64()):
            self._has_numbers = True
            self._note_long_integers(texts)
            return None
        culprit = None
        for mark in sorted(self.marks):
            plain = _plain(texts, mark)
            if plain.null_count:
                self.marks.remove(mark)
                culprit = str(texts.filter(plain.is_null())[0])
            elif mark in self._whole_under and not _casts(plain, pa.int64()):
                self._whole_under.remove(mark)
            self._has_numbers |= 2 * plain.null_count <= len(plain)
            self._note_long_integers(plain)
        return None if self.marks else culprit

    def _note_long_integers(self, plain: pa.Array) -> None:
        long = plain.filter(pc.greater(pc.binary_length(plain), 15))
        integers = long.filter(pc.ascii_is_decimal(pc.ascii_ltrim(long, "-")))
        if not self._needs_all_digits:
            self._needs_all_digits = any(float(text) != Decimal(text) for text in integers.tolist())


def _trimmed(column: pa.Array) -> pa.Array:
    return pc.utf8_trim(column, _SPACES)


def _plain(texts: pa.Array, mark: str) -> pa.Array:
    """As a program would write the numbers. What is none is null."""
    return texts if mark == "." and _casts(texts, pa.float64()) else plain_numbers(texts, mark)


def _casts(texts: pa.Array, kind: pa.DataType) -> bool:
    with suppress(pa.ArrowInvalid):
        texts[:8].cast(kind)  # Failing on them all is slow.
        texts.cast(kind)
        return True
    return False


def _decimal_mark(file: File, guesses: Collection[_Guess]) -> str:
    if file.decimal:
        return "," if file.decimal in (",", "comma") else "."
    shown = {mark for guess in guesses if len(guess.marks) == 1 for mark in guess.marks}
    return "," if shown == {","} else "."


def _all_match(texts: pa.Array, pattern: str) -> bool:
    first_then_all = (texts[:1], texts)
    return not any(pc.match_substring_regex(some, pattern).false_count for some in first_then_all)


def _any_match(texts: pa.Array, pattern: str) -> bool:
    return bool(pc.match_substring_regex(texts, pattern).true_count)


def _respelled(names: list[str], wanted: list[str]) -> list[str]:
    spellings = {_folded(name): name for name in wanted if name not in names}
    return [name if name in wanted else spellings.pop(_folded(name), name) for name in names]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name.casefold())
