"""Gathers one file's chunks into whole records, however they were cut."""

from codecs import BOM_UTF8
from typing import Any

from pointstamp.io.reading.bad_rows import Runs, sifted, without_suspects
from pointstamp.io.reading.decoding import Decoder
from pointstamp.io.reading.input_file import LONGEST_LINE, TOO_LONG, InputFile
from pointstamp.io.reading.parser import MalformedError, Parser

_UNCLOSED = "a quote in this row is never closed"
_UNCLOSED_SO_FAR = f"a quote in this row is not closed within the limit of {LONGEST_LINE >> 20} MiB"
_LONGEST_TITLES = 4096


class Records:
    def __init__(self, file: InputFile, parser: Parser, is_survey: bool = False) -> None:
        """A survey has no use for dead letters, which are slow to make."""
        self._is_survey = is_survey
        self.file = file
        self.line = 1
        """The line at which the pending bytes begin."""
        self.pending = bytearray()
        """What is not parsed yet. It is decoded, once there is a decoder."""
        self.header = b""
        self._titles = b""
        """The lines above the header, unless they are too long to keep in every bookmark."""
        self._restart: int | None = None
        """Where a new writer's text begins among the pending bytes, until that has been seen."""
        self._parser = parser
        self._decoder: Decoder | None = None

    @property
    def state(self) -> dict[str, Any]:
        return {
            "bytes": bytes(self.pending),
            "line": self.line,
            "started": self._decoder is not None,
            "decoder": self._decoder and self._decoder.state,
            "header": self.header,
            "separator": self._parser.separator,
            "titles": self._titles,
            "restart": self._restart,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.pending, self.line = bytearray(state["bytes"]), state["line"]
        self._titles, self._restart = state.get("titles", b""), state.get("restart")
        if state["started"]:
            saved = state.get("decoder")
            self._decoder = Decoder.from_state(saved) if saved else Decoder("utf-8")
            # A job that has failed at a byte that is not UTF-8 may be given the encoding.
            if self._decoder.is_plain and (encoding := self.file.options.encoding):
                self._decoder = self._decoder.or_else(encoding)
                self.pending = bytearray(self._decoder.decode(state["bytes"], is_last=False))
        if state["header"]:
            self.header = state["header"]
            try:
                self._parser.use_header(self.header, state.get("separator"))
            except MalformedError as error:
                raise self.file.error(1, error.cause) from None

    def expect_new_writer(self) -> None:
        """A pipe's writer that was started again may begin as it did at first."""
        if self._decoder is not None and self._restart is None:
            self._restart = len(self.pending)

    def add(self, chunk: bytes, is_last: bool = False) -> None:
        if self._decoder is None:
            self.pending += chunk
            if not (found := self.file.decoder(bytes(self.pending), is_last)):
                return
            self._decoder, mark = found
            chunk, self.pending = bytes(self.pending[mark:]), bytearray()
        self.pending += self._decoder.decode(chunk, is_last)
        if is_last and self.pending and not self.pending.endswith(b"\n"):
            self.pending += b"\n"

    def take(self, is_last: bool = False) -> Runs:
        """Parse the whole records among the pending bytes."""
        if self._restart is not None and not self._drop_repeated(self._restart, is_last):
            return []
        has_record = b"\n" in self.pending or len(self.pending) > LONGEST_LINE
        if self._decoder is None or not has_record:
            return []
        try:
            if self._parser.wants_header and not self._take_header(is_last):
                return []
            runs = self._take_rows()
            if is_last and self.pending:
                raise MalformedError(_UNCLOSED)
        except MalformedError as error:
            raise self.file.error(self.line + error.lines_before, error.cause) from None
        return runs

    def _drop_repeated(self, start: int, is_last: bool) -> bool:
        """Drop a byte-order mark, titles and the header. False if it is too soon to tell."""
        text = bytes(self.pending[start:])
        headers = (self._titles + self.header, self.header, b"")
        openings = [mark + header for mark in (BOM_UTF8, b"") for header in headers]
        if not is_last and any(each.startswith(text) and each != text for each in openings):
            return False
        repeated = max(map(len, filter(text.startswith, openings)))
        # What begins afresh is not the rest of a line that the earlier writer left unfinished.
        self.pending[start : start + repeated] = b"\n" if start and repeated else b""
        self._restart = None
        return True

    def _take_header(self, is_last: bool) -> bool:
        found = self._parser.find_header(bytes(self.pending), is_last)
        if found is None:
            return False
        self.header, end = found
        if (titles := end - len(self.header)) <= _LONGEST_TITLES:
            self._titles = bytes(self.pending[:titles])
        self.line += self.pending.count(b"\n", 0, end)
        del self.pending[:end]
        return True

    def _take_rows(self) -> Runs:
        data = bytes(self.pending)
        data = data[: self._parser.whole_records(data)]
        if len(self.pending) > LONGEST_LINE:
            self._check_lengths(data)
        try:
            runs = [self._parser.parse(data, is_exact=not self.file.sets_aside)]
        except MalformedError:
            if not self.file.sets_aside:
                raise
            kept = without_suspects(self._parser, data) if self._is_survey else data
            runs = sifted(self._parser, kept, self.file.name, self.line)
        del self.pending[: len(data)]
        self.line += data.count(b"\n")
        return runs

    def _check_lengths(self, whole: bytes) -> None:
        lines_before = 0
        for record in [*self._parser.records(whole), bytes(self.pending[len(whole) :])]:
            if len(record) > LONGEST_LINE:
                cause = _UNCLOSED_SO_FAR if b"\n" in record[:-1] else TOO_LONG
                raise MalformedError(cause, lines_before)
            lines_before += record.count(b"\n")
