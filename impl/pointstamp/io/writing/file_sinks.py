"""From a format to what writes one file of it. Arrow's Parquet module is slow to import."""

from pointstamp.io.formats import Format, Syntax
from pointstamp.io.sink import Sink
from pointstamp.io.writing.line_sink import LineSink
from pointstamp.io.writing.spoolers import LineSpooler, Spooler
from pointstamp.io.writing.targets import Target


def file_sink(target: Target, form: Format) -> Sink:
    if form.syntax is Syntax.PARQUET:
        from pointstamp.io.writing.parquet_sink import ParquetSink

        return ParquetSink(target)
    return LineSink(target, form)


def spooler_for(name: str, form: Format) -> Spooler:
    if form.syntax is Syntax.PARQUET:
        from pointstamp.io.writing.parquet_spooler import ParquetSpooler

        return ParquetSpooler(name)
    return LineSpooler(name, form)
