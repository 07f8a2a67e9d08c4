"""What the sources for the text formats have in common."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Self

from pointstamp.errors import InputError
from pointstamp.io.reading.bad_rows import count
from pointstamp.io.reading.file_source import FileSource
from pointstamp.io.reading.input_file import InputFile
from pointstamp.io.reading.parser import Parser
from pointstamp.io.reading.parsers import parser_for
from pointstamp.io.reading.records import Records
from pointstamp.io.reading.spelling import Spelling
from pointstamp.io.source import SourceContext

_SURVEY_PIECE = 64 << 10


class TextSource(FileSource):
    def setting_aside(self) -> Self:
        """A source that yields a dead letter for a bad row, where this one fails."""
        source = copy.copy(self)
        source.files = [replace(file, sets_aside=True) for file in self.files]
        return source

    @property
    def _layout(self) -> str:
        """The options that decide which lines are records, and so cannot change on resuming."""
        line = self.files[0].options.header_line
        return f" from line {line}" if line else ""


def parser_of(file: InputFile, context: SourceContext) -> Parser:
    survey = partial(_survey, file, context) if file.can_look_ahead else None
    return parser_for(file, context, Spelling(file.options, survey))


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
