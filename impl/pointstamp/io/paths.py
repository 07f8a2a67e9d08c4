"""From a path to the source that reads it, or the sink that writes it."""

import os
import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from pointstamp.errors import InputError
from pointstamp.io.formats import (
    DELIMITERS,
    PARTS_BY_DEFAULT,
    Format,
    Syntax,
    format_of,
    unknown_ending,
)
from pointstamp.io.kafka.urls import kafka_sink_for, kafka_source_for
from pointstamp.io.options import allow_only, options_of
from pointstamp.io.reading.sources import file_source
from pointstamp.io.s3.urls import is_s3
from pointstamp.io.sink import Sink
from pointstamp.io.source import Source
from pointstamp.io.writing.appended_sink import AppendedSink
from pointstamp.io.writing.committed_sink import CommittedSink
from pointstamp.io.writing.file_sinks import file_sink, spooler_for
from pointstamp.io.writing.line_sink import LineSink
from pointstamp.io.writing.parts_sink import PartsSink
from pointstamp.io.writing.targets import OutputFile, StandardOutput
from pointstamp.streams.urls import consuming, producing

Delivery = Literal["exactly once", "at least once"] | None
"""What a job with checkpoints promises of its outputs."""

_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://")
_SQL_SCHEMES = ("sqlite", "postgresql", "postgres")


def scheme_of(path: str | os.PathLike[str]) -> str | None:
    """A URL's scheme, or None for a path. The rest of a URL may hold a password: never show it."""
    url = _URL.match(os.fspath(path))
    return url[1].lower() if url else None


def source_for(path: str | os.PathLike[str]) -> Source:
    """The source for a file, a glob, a named pipe, a folder of parts, a URL, or ``-``."""
    if scheme_of(path) == "kafka":
        allow_only(options_of(path), [], "a Kafka topic, whose options go in its URL")
        return kafka_source_for(os.fspath(path))
    if scheme_of(path) == "stream":
        from pointstamp.streams.source import StreamSource

        allow_only(options_of(path), [], "a stream, whose options go in its URL")
        return StreamSource(consuming(os.fspath(path)))
    if is_s3(path):
        from pointstamp.io.s3.inputs import s3_source

        return s3_source(os.fspath(path), options_of(path))
    return file_source(_local_name(path), options_of(path))


def sink_for(path: str | os.PathLike[str], delivery: Delivery = None) -> Sink:
    """The sink for a file, a folder of parts (it ends in ``/``), the URL of either on S3, of
    a SQL table, a topic or a stream, or ``-`` for standard output."""
    options = options_of(path)
    is_file = is_s3(path) or not scheme_of(path)
    form = format_of(os.fspath(path).rstrip("/"), options.format) if is_file else None
    if form and form.syntax in DELIMITERS:
        allow_only(options, ["format", "escape_formulas"], "an output")
        form = replace(form, escapes_formulas=options.escape_formulas)
    else:
        allow_only(options, ["format"] if form else [], "an output that is not CSV or TSV")
    if is_s3(path):
        from pointstamp.io.s3.outputs import s3_sink

        return s3_sink(os.fspath(path), form, has_checkpoints=delivery is not None)
    if scheme := scheme_of(path):
        return _url_sink(scheme, os.fspath(path))
    name = _local_name(path)
    if name in ("-", "/dev/stdout"):
        if form and form.syntax is Syntax.PARQUET:
            raise InputError("Parquet cannot go to standard output; give a file")
        return LineSink(StandardOutput(), form or Format(Syntax.CONSOLE))
    if name.endswith("/"):
        form = form or PARTS_BY_DEFAULT
        if delivery:
            return _committed_sink(name, form)
        return PartsSink(name, form, partial(_file_sink, form=form))
    # Unlike Path's methods, these two never raise.
    if os.path.isdir(name):  # noqa: PTH112
        raise InputError(f"{name} is a folder; to write parts into it, end the path with /")
    is_device = os.path.exists(name) and not os.path.isfile(name)  # noqa: PTH110, PTH113
    if form is None and not is_device:
        raise unknown_ending(name)
    if form and delivery and not is_device:
        can_append = form.syntax is not Syntax.PARQUET and not form.gzipped
        is_prompt = delivery == "at least once" and can_append
        return AppendedSink(name, form) if is_prompt else _committed_sink(name, form)
    return _file_sink(name, Path(name), form or Format(Syntax.CONSOLE))


def _url_sink(scheme: str, url: str) -> Sink:
    if scheme == "kafka":
        return kafka_sink_for(url)
    if scheme == "stream":
        from pointstamp.streams.sink import StreamSink

        return StreamSink(producing(url))
    if scheme not in _SQL_SCHEMES:
        raise InputError(
            f"{scheme}:// URLs are not supported; "
            "give a path, or a sqlite://, postgresql://, s3://, stream:// or kafka:// URL"
        )
    from pointstamp.io.sql.urls import table_sink_for

    return table_sink_for(url)


def _local_name(path: str | os.PathLike[str]) -> str:
    name = os.fspath(path)
    scheme = scheme_of(name)
    if scheme in _SQL_SCHEMES:
        raise InputError(f"a {scheme}:// table can be an output, but not an input; give a file")
    if scheme:
        raise InputError(
            f"{scheme}:// URLs are not supported; "
            "give a path, or an s3://, stream:// or kafka:// URL"
        )
    if not name or "\0" in name:
        raise InputError(f"{name!r} is not a path")
    # A shell leaves the ~ of NAME=~/file alone.
    return os.path.expanduser(name)  # noqa: PTH111


def _file_sink(name: str, path: Path, form: Format) -> Sink:
    return file_sink(OutputFile(name, path), form)


def _committed_sink(name: str, form: Format) -> Sink:
    return CommittedSink(name, form, spooler_for(name, form))
