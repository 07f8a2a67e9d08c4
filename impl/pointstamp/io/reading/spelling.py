"""Reads numbers and dates from text, by the conventions of the file that holds them.

A convention comes from an option, or else from a *survey*: a reading of the file from its start,
in pieces of a fixed size, up to the first piece with a value that can be read in only one way.
So every reader comes to the same verdict, wherever its own share of the file begins.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from pointstamp.io.options import DATE_COUNTS, NO_OPTIONS, File
from pointstamp.io.reading import dates
from pointstamp.io.reading.parser import AmbiguousError, MalformedError
from pointstamp.support import numbers
from pointstamp.support.wording import shown

Survey = Callable[["Spelling"], Iterator[None]]
"""Parses the file with a spelling, and pauses after each piece that has rows."""

_NO_TEXT = pa.scalar(None, pa.string())
_ENDS_IN_ZONE = r"[T ].*(Z|[+-]\d\d(:?\d\d)?)$"
_TOO_FINE = r"((?::\d\d|T\d{6})[.,]\d{6})\d+"
_SPACES = " \t\u00a0\u202f\u2009"


class Spelling:
    is_survey = False
    """If so, `parse` only looks at the values, and gives none back."""

    def __init__(
        self, options: File = NO_OPTIONS, survey: Survey | None = None, is_of_file: bool = False
    ) -> None:
        self.is_of_file = is_of_file
        """If so, one that has no survey is given all the file's values, in order."""
        self._kinds: dict[str, type | None] = {}
        self._options = options
        self._survey = survey
        self.distrusts_points = False
        """Semicolons suggest a country in which ``1.234`` is more than a thousand."""

    @cached_property
    def has_decimal_points(self) -> bool:
        """Whether ``1.234`` is what a program would mean by it. That needs no long survey."""
        if self._options.decimal or self.distrusts_points:
            return self._mark == "."
        return self._verdict(_MarkWitness(), pieces=1) != ","

    @property
    def has_signs_for_missing(self) -> bool:
        """If so, numbers must be left to `parse`, since a sign may be one, such as ``-999``."""
        return bool(self._options.missing)

    def parse(self, text: pa.Array, field: pa.Field) -> pa.Array:
        """Raises one of Arrow's errors, or a `MalformedError` that is exact for a single value."""
        if self._options.missing:
            signs = pa.array(self._options.missing)
            text = pc.if_else(pc.is_in(_trimmed(text), signs), _NO_TEXT, text)
        if types.is_integer(field.type) and _all(pc.ascii_is_decimal(text)):
            return text.cast(field.type)
        text = _trimmed(text)
        if is_number(field.type):
            return self._numbers(text, field)
        if _is_moment(field.type):
            return self._moments(text, field)
        return text.cast(field.type)

    def kind_of(self, member: str, values: Sequence[Any] = ()) -> type | None:
        """The type of a JSON member's first value that is not null, in the file or among these."""
        if self._survey and member not in self._kinds:
            witness = _Witness()
            kinds = (witness.kind_of(member) for _ in self._survey(witness))
            self._kinds[member] = next(filter(None, kinds), None)
        if not self._kinds.get(member):
            self._kinds[member] = next((type(each) for each in values if each is not None), None)
        return self._kinds[member]

    def may_lack(self, member: str) -> bool:
        """Whether an object may be without it. If a whole file is, the name must be wrong."""
        return self.is_of_file and (self._survey is None or self.kind_of(member) is not None)

    @cached_property
    def _mark(self) -> str | None:
        return self._options._decimal_mark or self._verdict(_MarkWitness())

    @cached_property
    def _order(self) -> str | None:
        return self._options.dates or self._verdict(_OrderWitness())

    def _verdict(self, witness: "_Witness", pieces: int | None = None) -> str | None:
        for _ in islice(self._survey(witness), pieces) if self._survey else ():
            if witness.seen:
                break
        return witness.seen.pop() if len(witness.seen) == 1 else None

    def _numbers(self, text: pa.Array, field: pa.Field) -> pa.Array:
        is_whole = types.is_integer(field.type)
        if is_whole and _all(pc.ascii_is_decimal(text)):
            return text.cast(field.type)
        if not is_whole and self.has_decimal_points:
            with suppress(pa.ArrowInvalid):
                return text.cast(field.type)
        if not _all(pc.match_substring_regex(text, "(?i)[0-9]|nan|inf")):
            raise pa.ArrowInvalid("no digit")  # Such as NA, which deserves no further work.
        mark = self._mark_for(text, field)
        if mark == ",":
            points = pc.and_not(pc.match_substring(text, "."), numbers.fits(text, mark, is_whole))
            _refuse(MalformedError, text, points, field, "but the file's decimal mark is a comma")
        text = numbers.standard(text, mark, is_whole)
        # Arrow would read hexadecimal, wrapping it to a negative number.
        if is_whole and not _all(pc.match_substring_regex(text, r"^-?\d+$")):
            raise pa.ArrowInvalid("not decimal")
        return text.cast(field.type)

    def _mark_for(self, text: pa.Array, field: pa.Field) -> str:
        """The decimal mark, which is sought only if one of these values depends on it."""
        is_whole = types.is_integer(field.type)
        doubtful = pc.or_(pc.match_substring(text, "."), pc.match_substring(text, ","))
        if not pc.any(doubtful).as_py():
            return "."
        by_point, by_comma = (numbers.fits(text, mark, is_whole) for mark in numbers.MARKS)
        doubtful = pc.and_(doubtful, pc.or_(by_point, by_comma))
        if not pc.any(doubtful).as_py():
            return "."
        if self._mark == "." or (self._mark == "," and not self.has_decimal_points):
            return self._mark
        if self.has_decimal_points and not is_whole:
            doubtful = pc.and_(doubtful, pc.match_substring(text, ","))
        else:
            has_comma = pc.match_substring(text, ",")
            doubtful = pc.and_(doubtful, pc.or_(has_comma, numbers.reads_two_ways(text)))
        cause = "and the decimal mark is in doubt; set the option decimal=point or decimal=comma"
        _refuse(AmbiguousError, text, doubtful, field, cause)
        return "."

    def _moments(self, text: pa.Array, field: pa.Field) -> pa.Array:
        option = self._options.dates or ""
        if "%" not in option and option not in DATE_COUNTS:
            with suppress(pa.ArrowInvalid):
                _from_iso(text[:1], field.type)  # Failing on them all is slow.
                return _from_iso(text, field.type)
        if is_in_microseconds(field.type) and pc.match_substring_regex(text, _TOO_FINE).true_count:
            return self._moments(pc.replace_substring_regex(text, _TOO_FINE, r"\1"), field)
        if types.is_timestamp(field.type) and len(text) > 1 and dates.has_usual_clock(option):
            with suppress(pa.ArrowInvalid, MalformedError):
                hours, rest = dates.cut_at_hour(text)
                return pc.add_checked(self._distinct_moments(hours, field), rest)
        return self._distinct_moments(text, field)

    def _distinct_moments(self, text: pa.Array, field: pa.Field) -> pa.Array:
        distinct = text.dictionary_encode()
        moments = [self._moment(value, field) for value in distinct.dictionary.to_pylist()]
        return _from_iso(pa.array(moments, pa.string()), field.type).take(distinct.indices)

    def _moment(self, text: str, field: pa.Field) -> str:
        needs_order = dates.needs_order(text)
        order = self._order if needs_order else self._options.dates
        moment = dates.standard(text, order)
        if moment is None:
            # What Arrow accepts must not depend on the other values in the batch.
            with suppress(pa.ArrowInvalid):
                _from_iso(pa.array([text]), field.type)
                return text
            holds = f"column {shown(field.name)} holds {shown(text)}"
            if not needs_order or not dates.orders_that_fit(text):
                raise MalformedError(f"{holds}, which is not a date{dates.advice(text)}")
            if order:
                raise MalformedError(f"{holds}, but the file's dates are {order}")
            raise AmbiguousError(
                f"{holds}, and the order of day and month is in doubt; set the option "
                "dates=day-first or dates=month-first"
            )
        if types.is_date(field.type):
            if not moment.endswith("T00:00:00+00:00"):
                raise pa.ArrowInvalid("a time is no date")
            return moment[:10]
        return moment


class _Witness(Spelling):
    """Notes the conventions that values show, in place of parsing them."""

    is_survey = True

    def __init__(self) -> None:
        super().__init__(is_of_file=True)
        self.has_decimal_points = False
        self.seen: set[str] = set()

    def parse(self, text: pa.Array, field: pa.Field) -> pa.Array:
        return pa.nulls(len(text), field.type)


class _MarkWitness(_Witness):
    def parse(self, text: pa.Array, field: pa.Field) -> pa.Array:
        if is_number(field.type):
            self.seen |= numbers.marks_shown(_trimmed(text), types.is_integer(field.type))
        return pa.nulls(len(text), field.type)


class _OrderWitness(_Witness):
    def parse(self, text: pa.Array, field: pa.Field) -> pa.Array:
        if _is_moment(field.type):
            # One of the first two numbers must be too great for a month.
            telling = pc.match_substring_regex(text, r"^\D*(\d\d?[-/.])?(1[3-9]|[23]\d)[-/.]")
            for value in _trimmed(text.filter(telling)).unique().to_pylist():
                if dates.needs_order(value):
                    self.seen.update(dates.orders_that_fit(value))
        return pa.nulls(len(text), field.type)


def is_number(kind: pa.DataType) -> bool:
    return bool(types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind))


def is_in_microseconds(kind: pa.DataType) -> bool:
    return bool(types.is_timestamp(kind) and kind.unit == "us")


def _is_moment(kind: pa.DataType) -> bool:
    return bool(types.is_date(kind) or types.is_timestamp(kind))


def _trimmed(text: pa.Array) -> pa.Array:
    text = pc.utf8_trim(text, _SPACES)
    is_empty = pc.equal(text, "")
    return pc.if_else(is_empty, _NO_TEXT, text) if is_empty.true_count else text


def _all(truths: pa.Array) -> bool:
    return bool(pc.all(truths, min_count=0).as_py())


def _refuse(
    error: type[MalformedError], text: pa.Array, which: pa.Array, field: pa.Field, cause: str
) -> None:
    if len(refused := text.filter(which)):
        raise error(f"column {shown(field.name)} holds {shown(refused[0].as_py())}, {cause}")


def _from_iso(text: pa.Array, kind: pa.DataType) -> pa.Array:
    if not types.is_timestamp(kind):
        return text.cast(kind)
    if len(text) > 1:
        # Usually all have a zone, or none has. Each cast refuses those of the other kind.
        zone = "UTC" if pc.match_substring_regex(text[:1], _ENDS_IN_ZONE).true_count else None
        with suppress(pa.ArrowInvalid):
            return text.cast(pa.timestamp(kind.unit, zone)).cast(kind)
    zoned = pc.match_substring_regex(text, _ENDS_IN_ZONE)
    with_zone = pc.if_else(zoned, text, _NO_TEXT).cast(pa.timestamp(kind.unit, "UTC"))
    without_zone = pc.if_else(zoned, _NO_TEXT, text).cast(pa.timestamp(kind.unit))
    return pc.coalesce(with_zone.cast(kind), without_zone.cast(kind))
