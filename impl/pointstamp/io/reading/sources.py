"""From a local name and its options to the source that reads it."""

import os
import stat
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from pointstamp.errors import InputError
from pointstamp.io.formats import (
    DELIMITERS,
    UNNAMED,
    Format,
    Syntax,
    format_of,
    parts_in,
    unknown_ending,
)
from pointstamp.io.globs import is_glob, matches
from pointstamp.io.options import File, allow_only
from pointstamp.io.reading.block_source import BlockSource, can_be_cut
from pointstamp.io.reading.follow_source import FollowSource
from pointstamp.io.reading.input_file import InputFile, stat_of
from pointstamp.io.reading.stream_source import StreamSource
from pointstamp.io.source import Source


def file_source(name: str, options: File) -> Source:
    if name in ("-", "/dev/stdin"):
        return _standard_input(options)
    try:
        if options.follow:
            return _followed(name, options)
        if Path(name).is_dir():
            options = replace(options, one_partition=True)
        files = [_input_file(each, options) for each in _names(name)]
    except OSError as error:
        raise InputError(f"cannot read {error.filename or name}: {error.strerror}") from None
    return source_of_files(name, files, options)


def source_of_files(name: str, files: Sequence[InputFile], options: File) -> Source:
    if len({file.format.syntax for file in files}) > 1:
        endings = ", ".join(sorted({file.format.ending for file in files}))
        raise InputError(f"{name} matches files of several formats: {endings}")
    _check_options(f"the input {name}", files[0].format, options)
    if files[0].format.syntax is Syntax.PARQUET:
        # Arrow's Parquet module is slow to import, so only its users wait for it.
        from pointstamp.io.reading.parquet_source import ParquetSource

        return ParquetSource(files)
    return BlockSource(files) if all(map(can_be_cut, files)) else StreamSource(files)


def _standard_input(options: File) -> Source:
    file = InputFile.standard_input(options)
    if file.format.syntax is Syntax.PARQUET:
        raise InputError("Parquet cannot come from standard input; give a file")
    _check_options("standard input", file.format, options, of_files=())
    return StreamSource([file])


def _check_options(
    what: str, form: Format, options: File, of_files: tuple[str, ...] = ("follow", "one_partition")
) -> None:
    allowed = ["format", "decimal", "dates", "missing", *of_files]
    if form.syntax is not Syntax.PARQUET:
        allowed += ["encoding"]
    if form.syntax in DELIMITERS:
        allowed += ["separator", "header_line"]
    elif form.is_assumed and (options.separator or options.header_line):
        what += ", unless the option format is csv or tsv"
    allow_only(options, allowed, what)


def _names(name: str) -> list[str]:
    if Path(name).is_dir():
        return _parts(name)
    if not is_glob(name):
        return [name]
    if names := matches(name, Path()):
        return names
    raise InputError(f"no file matches {name}")


def _parts(name: str) -> list[str]:
    parts = parts_in(Path(name))
    if not parts:
        raise InputError(
            f"{name} is a folder, and holds no parts such as part-00000000.jsonl; "
            f"to read other files in it, give a pattern such as {Path(name) / '*.csv'}"
        )
    endings = sorted({"".join(part.suffixes) for part in parts})
    if len(endings) > 1:
        raise InputError(f"{name} holds parts of several formats: {', '.join(endings)}")
    return list(map(str, parts))


def _input_file(name: str, options: File) -> InputFile:
    path = Path(name).absolute()
    status = Path(name).stat()
    form = format_of(name, options.format)
    if stat.S_ISREG(status.st_mode):
        if form is None:
            raise unknown_ending(name)
        Path(name).open("rb").close()
        return InputFile(name, path, form, status.st_size, stat_of(status), options)
    # Opening a pipe would wait for its writer.
    if not os.access(path, os.R_OK):
        raise InputError(f"cannot read {name}: Permission denied")
    return InputFile(name, path, form or UNNAMED, None, options=options)


def _followed(name: str, options: File) -> Source:
    form, here = format_of(name, options.format), Path.cwd()
    if Path(name).exists() and not Path(name).is_file():
        raise InputError(f"cannot follow {name}: it is not a regular file")
    if form is None:
        raise unknown_ending(name)
    if form.gzipped:
        raise InputError(f"cannot follow {name}: it is compressed")
    if form.syntax is Syntax.PARQUET:
        raise InputError(f"the option follow does not apply to the input {name}")
    _check_options(f"the input {name}", form, options)
    if is_glob(name):
        names = partial(matches, name, here)
    else:
        # The file itself may be missing for a moment, as it is rotated.
        Path(name).parent.stat()
        names = partial(list, [name])
    return FollowSource(InputFile(name, here, form, None, options=options), names)
