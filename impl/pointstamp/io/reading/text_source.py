"""What the sources for the text formats have in common."""

import copy
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, Self

import pyarrow as pa

from pointstamp.errors import CheckpointError, InputError
from pointstamp.io.formats import DELIMITERS, Syntax
from pointstamp.io.reading.bad_rows import are_dead_letters, count
from pointstamp.io.reading.delimited import DelimitedParser
from pointstamp.io.reading.file_source import FileSource
from pointstamp.io.reading.input_file import InputFile
from pointstamp.io.reading.members import members_in
from pointstamp.io.reading.parser import Parser
from pointstamp.io.reading.parsers import parser_for
from pointstamp.io.reading.records import Records
from pointstamp.io.reading.spelling import Spelling
from pointstamp.io.source import SourceContext

_SURVEY_PIECE = 64 << 10
_FIRST_PIECE = 4 << 10


class TextSource(FileSource):
    def setting_aside(self) -> Self:
        """A source that yields a dead letter for a bad row, where this one fails."""
        source = copy.copy(self)
        source.files = [replace(file, sets_aside=True) for file in self.files]
        return source

    def _verify(self, evidence: Any) -> None:
        super()._verify(evidence)
        given = self._options.get("separator")
        if given is None or "options" not in evidence or "separator" in evidence["options"]:
            return
        for file, read in zip(self.files, evidence["read"], strict=False):
            if read["bytes"] and (found := _separator_found(file)) not in (None, given):
                raise CheckpointError(
                    f"has changed since the checkpoint: {file.name} was read with the separator "
                    f"{found!r}, and the option now gives {given!r}"
                )

    def _first_rows(self, file: InputFile, context: SourceContext) -> pa.RecordBatch | None:
        file = replace(file, sets_aside=True)
        records = Records(file, parser_of(file, context))
        for chunk, _ in chain(file.chunks(_FIRST_PIECE), [(b"", 0)]):
            records.add(chunk, is_last=not chunk)
            for run in records.take(is_last=not chunk):
                if len(run) and not are_dead_letters(run):
                    return run
        return None

    def _whole_schema(self, file: InputFile, context: SourceContext) -> pa.Schema | None:
        if file.format.syntax is Syntax.JSON_LINES:
            return pa.schema(dict.fromkeys(members_in(file), pa.null()))
        parser = _past_header(file, context) if file.format.syntax in DELIMITERS else None
        return parser.schema if isinstance(parser, DelimitedParser) else None


def parser_of(file: InputFile, context: SourceContext) -> Parser:
    survey = partial(_survey, file, context) if file.can_look_ahead else None
    return parser_for(file, context, Spelling(file.options, survey, is_of_file=True))


def _separator_found(file: InputFile) -> str | None:
    """The one that the file shows by itself, if it does."""
    file = replace(file, options=replace(file.options, separator=None))
    parser = _past_header(file, SourceContext(file.name))
    return parser.separator if parser else None


def _past_header(file: InputFile, context: SourceContext) -> Parser | None:
    """A parser that has found the file's header, if it has one."""
    file = replace(file, sets_aside=True)
    parser = parser_of(file, context)
    records = Records(file, parser, is_survey=True)
    with suppress(InputError):
        for chunk, _ in chain(file.chunks(_SURVEY_PIECE), [(b"", 0)]):
            records.add(chunk, is_last=not chunk)
            records.take(is_last=not chunk)
            if records.header:
                break
    return parser if records.header else None


def _survey(file: InputFile, context: SourceContext, witness: Spelling) -> Iterator[None]:
    file = replace(file, sets_aside=True)
    records = Records(file, parser_for(file, context, witness), is_survey=True)
    try:
        for chunk, _ in file.chunks(_SURVEY_PIECE):
            records.add(chunk)
            # A last line without an end belongs to the last piece.
            if len(chunk) == _SURVEY_PIECE and count(records.take()):
                yield
        records.add(b"", is_last=True)
        records.take(is_last=True)
    except InputError:
        pass  # A reader will meet the same fault, in its turn.
    yield
