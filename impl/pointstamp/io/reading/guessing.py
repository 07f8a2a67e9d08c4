"""Tells the format of a stream that has no name, if its input needs named columns."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pointstamp.errors import InputError
from pointstamp.io.formats import Format, Syntax
from pointstamp.io.reading.bad_rows import Runs
from pointstamp.io.reading.headers import names_columns
from pointstamp.io.reading.input_file import LONGEST_LINE, InputFile
from pointstamp.io.reading.records import Records
from pointstamp.io.reading.text_source import parser_of
from pointstamp.io.source import SourceContext

_ADVICE = ". If it is not plain text, set an option such as format=csv or format=jsonl"


def records_of(file: InputFile, context: SourceContext) -> Records:
    if file.format.is_assumed and (names := _needed_names(context)):
        return _GuessedRecords(file, context, names)
    return Records(file, parser_of(file, context))


def _needed_names(context: SourceContext) -> Sequence[str]:
    if context.schema is not None:
        return list(context.schema.names)
    if (intake := context._intake) is None:
        return []
    return list(intake.columns or filter(None, [intake.time]))


class _GuessedRecords(Records):
    """Goes by the first line that is not blank."""

    def __init__(self, file: InputFile, context: SourceContext, names: Sequence[str]) -> None:
        super().__init__(file, parser_of(file, context))
        self._context = context
        self._names = names

    @property
    def state(self) -> dict[str, Any]:
        form = self.file.format
        return super().state | {"syntax": None if form.is_assumed else form.syntax.name}

    def restore(self, state: dict[str, Any]) -> None:
        if syntax := state.get("syntax"):
            self._settle(Syntax[syntax])
        super().restore(state)

    def take(self, is_last: bool = False) -> Runs:
        if not self.file.format.is_assumed:
            return super().take(is_last)
        first, line_end, _ = bytes(self.pending).lstrip().partition(b"\n")
        if self._decoder is None or not (line_end or is_last or len(self.pending) > LONGEST_LINE):
            return []
        self._settle(_syntax_of(first + line_end, self._names))
        try:
            return super().take(is_last)
        except InputError as error:
            is_of_first_line = str(error).startswith(str(self.file.error(1, "")))
            if is_of_first_line and self.file.format.syntax is Syntax.TEXT:
                raise InputError(f"{error}{_ADVICE}") from None
            raise

    def _settle(self, syntax: Syntax) -> None:
        self.file = replace(self.file, format=Format(syntax))
        self._parser = parser_of(self.file, self._context)


def _syntax_of(line: bytes, names: Sequence[str]) -> Syntax:
    with suppress(ValueError, RecursionError):
        value = json.loads(line)
        if isinstance(value, dict) and any(name in value for name in names):
            return Syntax.JSON_LINES
        if isinstance(value, list) and len(value) == len(names) > 1:
            return Syntax.JSON_LINES
    return Syntax.CSV if names_columns(line, names) else Syntax.TEXT
