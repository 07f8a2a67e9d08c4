"""From a path to the source that reads it, or the sink that writes it."""

import os
import re
import stat
from functools import partial
from pathlib import Path
from typing import Literal

from pointstamp.errors import InputError
from pointstamp.io.formats import Format, Syntax, format_of, parts_in
from pointstamp.io.reading.block_source import BlockSource, can_be_cut
from pointstamp.io.reading.input_file import InputFile, stat_of
from pointstamp.io.reading.stream_source import StreamSource
from pointstamp.io.sink import Sink
from pointstamp.io.source import Source
from pointstamp.io.writing.appended_sink import AppendedSink
from pointstamp.io.writing.committed_sink import CommittedSink
from pointstamp.io.writing.line_sink import LineSink
from pointstamp.io.writing.parts_sink import PartsSink
from pointstamp.io.writing.spoolers import LineSpooler, Spooler
from pointstamp.io.writing.targets import OutputFile, StandardOutput

Delivery = Literal["exactly once", "at least once"] | None
"""What a job with checkpoints promises of its outputs."""

_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://")
_SQL_SCHEMES = ("sqlite", "postgresql", "postgres")


def scheme_of(path: str | os.PathLike[str]) -> str | None:
    """A URL's scheme, or None for a path. The rest of a URL may hold a password: never show it."""
    url = _URL.match(os.fspath(path))
    return url[1].lower() if url else None


def source_for(path: str | os.PathLike[str]) -> Source:
    """The source for a file, a named pipe, a folder of parts, or ``-`` for standard input."""
    name = _local_name(path)
    if name in ("-", "/dev/stdin"):
        return StreamSource([InputFile.standard_input()])
    try:
        files = _parts(name) if Path(name).is_dir() else [_input_file(name)]
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from None
    if files[0].format.syntax is Syntax.PARQUET:
        # Arrow's Parquet module is slow to import, so only its users wait for it.
        from pointstamp.io.reading.parquet_source import ParquetSource

        return ParquetSource(files)
    return BlockSource(files) if all(map(can_be_cut, files)) else StreamSource(files)


def sink_for(path: str | os.PathLike[str], delivery: Delivery = None) -> Sink:
    """The sink for a file, a folder of parts (it ends in ``/``), the URL of a SQL table, or ``-``
    for standard output."""
    if scheme := scheme_of(path):
        return _url_sink(scheme, os.fspath(path))
    name = _local_name(path)
    if name in ("-", "/dev/stdout"):
        return LineSink(StandardOutput(), Format(Syntax.CONSOLE))
    form = format_of(name.rstrip("/"))
    if name.endswith("/"):
        form = form or Format(Syntax.JSON_LINES, ".jsonl")
        if delivery:
            return _committed_sink(name, form)
        return PartsSink(name, form, partial(_file_sink, form=form))
    # Unlike Path's methods, these two never raise.
    if os.path.isdir(name):  # noqa: PTH112
        raise InputError(f"{name} is a folder; to write parts into it, end the path with /")
    is_device = os.path.exists(name) and not os.path.isfile(name)  # noqa: PTH110, PTH113
    if form is None and not is_device:
        raise _unknown_ending(name)
    if form and delivery and not is_device:
        can_append = form.syntax is not Syntax.PARQUET and not form.gzipped
        is_prompt = delivery == "at least once" and can_append
        return AppendedSink(name, form) if is_prompt else _committed_sink(name, form)
    return _file_sink(name, Path(name), form or Format(Syntax.CONSOLE))


def _url_sink(scheme: str, url: str) -> Sink:
    if scheme not in _SQL_SCHEMES:
        raise InputError(
            f"{scheme}:// URLs are not supported; give a path, or a sqlite:// or postgresql:// URL"
        )
    from pointstamp.io.sql.urls import table_sink_for

    return table_sink_for(url)


def _local_name(path: str | os.PathLike[str]) -> str:
    name = os.fspath(path)
    scheme = scheme_of(name)
    if scheme in _SQL_SCHEMES:
        raise InputError(f"a {scheme}:// table can be an output, but not an input; give a file")
    if scheme:
        raise InputError(f"{scheme}:// URLs are not supported; give the path of a file")
    if not name or "\0" in name:
        raise InputError(f"{name!r} is not a path")
    # A shell leaves the ~ of NAME=~/file alone.
    return os.path.expanduser(name)  # noqa: PTH111


def _input_file(name: str) -> InputFile:
    path = Path(name).absolute()
    status = path.stat()
    form = format_of(name)
    if stat.S_ISREG(status.st_mode):
        if form is None:
            raise _unknown_ending(name)
        path.open("rb").close()
        return InputFile(name, path, form, status.st_size, stat_of(status))
    # Opening a pipe would wait for its writer.
    if not os.access(path, os.R_OK):
        raise InputError(f"cannot read {name}: Permission denied")
    return InputFile(name, path, form or Format(Syntax.TEXT), size=None)


def _parts(name: str) -> list[InputFile]:
    files = [_input_file(str(part)) for part in parts_in(Path(name))]
    if not files:
        raise InputError(f"{name} is a folder, and holds no parts such as part-00000000.jsonl")
    endings = sorted({file.format.ending for file in files})
    if len(endings) > 1:
        raise InputError(f"{name} holds parts of several formats: {', '.join(endings)}")
    return files


def _file_sink(name: str, path: Path, form: Format) -> Sink:
    if form.syntax is Syntax.PARQUET:
        from pointstamp.io.writing.parquet_sink import ParquetSink

        return ParquetSink(OutputFile(name, path))
    return LineSink(OutputFile(name, path), form)


def _committed_sink(name: str, form: Format) -> Sink:
    spooler: Spooler = LineSpooler(name, form)
    if form.syntax is Syntax.PARQUET:
        from pointstamp.io.writing.parquet_spooler import ParquetSpooler

        spooler = ParquetSpooler(name)
    return CommittedSink(name, form, spooler)


def _unknown_ending(name: str) -> InputError:
    return InputError(
        f"cannot tell the format of {name}: its name must end in .parquet, "
        "or in .txt, .log, .csv, .tsv or .jsonl, with or without .gz"
    )
