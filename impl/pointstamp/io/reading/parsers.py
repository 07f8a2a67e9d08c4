"""Picks the parser, and the size of block, that suit a file and the input that reads it."""

from functools import partial

import pyarrow as pa

from pointstamp.io.formats import DELIMITERS, Format, Syntax
from pointstamp.io.intake.columns import typed
from pointstamp.io.reading.delimited import DelimitedParser
from pointstamp.io.reading.input_file import InputFile
from pointstamp.io.reading.json_lines import JsonLinesParser
from pointstamp.io.reading.parser import Parser
from pointstamp.io.reading.spelling import Spelling
from pointstamp.io.reading.text import FieldParser, LineColumnParser, LineListParser
from pointstamp.io.source import SourceContext

# Arrow's kernels like large batches, while Python's objects should still be in the cache when
# the operators reach them.
ARROW_BLOCK = 1 << 20
LIST_BLOCK = 256 << 10


def parser_for(file: InputFile, context: SourceContext, spelling: Spelling) -> Parser:
    intake = context._intake
    if intake is None or intake.columns is None:
        return _parser(file, context, spelling, None)
    parser = _parser(file, context, spelling, list(intake.columns))
    parser.finish = partial(typed, intake=intake, spelling=spelling)
    return parser


def _parser(
    file: InputFile, context: SourceContext, spelling: Spelling, required: list[str] | None
) -> Parser:
    """`required` names columns that must be there, even if the context has no types for them."""
    if file.format.syntax in DELIMITERS:
        return DelimitedParser(file, context.schema, context.prefers_arrow, spelling, required)
    if file.format.syntax is Syntax.JSON_LINES:
        return JsonLinesParser(context.schema, spelling)
    if context.schema is not None:
        return FieldParser(context.schema, spelling)
    if required:
        return FieldParser(pa.schema(dict.fromkeys(required, pa.string())), spelling)
    return LineColumnParser() if context.prefers_arrow else LineListParser()


def block_size(form: Format, context: SourceContext) -> int:
    wants_arrow = context.schema is not None or context.prefers_arrow
    return ARROW_BLOCK if wants_arrow and form.syntax is not Syntax.JSON_LINES else LIST_BLOCK
