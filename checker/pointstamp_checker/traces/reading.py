"""Reads a trace a line at a time, and sees that no line is missing, repeated or out of place."""

import codecs
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from pointstamp.tracing.lines import checksum
from pointstamp_checker.traces.fields import Fields, MalformedError, number, one_of, shown
from pointstamp_checker.traces.header import Header, read_header
from pointstamp_checker.traces.steps import Step, StepReader
from pointstamp_spec.actions import SUPERVISOR, Crash

LONGEST_LINE = 64 << 20


class Reader:
    """Once it has raised `MalformedError`, `line` and `worker` say where."""

    def __init__(self, lines: Iterable[bytes]) -> None:
        self.line = 0
        self.worker: int | None = None
        self.ending: str | None = None
        """How the job ended, once the line that says so has been read."""
        self._checksum = self._checksum_before = 0
        self._steps = 0
        self._next_seqs: Counter[int] = Counter()
        self._values = self._decode(lines)

    def header(self) -> Header:
        for value in self._values:
            return read_header(value)
        raise MalformedError("it has no whole header" if self.line else "the file is empty")

    def steps(self, header: Header) -> Iterator[Step]:
        reader = StepReader(header)
        for value in self._values:
            if not isinstance(value, dict):
                raise MalformedError(f"a line must be a JSON object, not {shown(value)}")
            if "format" in value:
                raise MalformedError("a trace has one header, and this is a second")
            if "end" in value:
                self._end = Fields(value, "the end", ("end", "steps", "checksum"))
                endings = "finished", "stopped", "failed"
                self.ending = one_of(self._end["end"], '"end"', endings)
                self._check_nothing_is_lost()
                return
            yield self._in_turn(reader.read(value, self.line))

    def check_checksum(self) -> None:
        """This comes last, since a rule that is broken says more than a checksum can."""
        if self.ending and self._end.get("checksum") not in (None, self._checksum_before):
            raise MalformedError(
                "every step fits the rules, but the lines are not those that were recorded: "
                'their checksum differs. If you have edited them, remove "checksum" from this line'
            )

    def _check_nothing_is_lost(self) -> None:
        steps, line = number(self._end["steps"], '"steps"'), self.line
        for _ in self._values:
            raise MalformedError(f"the trace has already ended, on line {line}")
        self.line = line
        if steps != self._steps:
            raise MalformedError(f"the end counts {steps} steps, but the trace has {self._steps}")

    def _in_turn(self, step: Step) -> Step:
        worker = step.action.worker
        if step.seq != (expected := self._next_seqs[worker]):
            self.worker = worker
            owner = "the supervisor" if worker == SUPERVISOR else f"worker {worker}"
            fault = "missing" if step.seq > expected else "repeated"
            raise MalformedError(
                f"this is step {step.seq} of {owner} ({step.action}), but its step {expected} "
                f"is next: a line is {fault} or out of order"
            )
        if step.resumes and self._steps:
            raise MalformedError("only the first step of a trace can be a resume")
        self._steps += 1
        self._next_seqs[worker] += 1
        if isinstance(step.action, Crash):
            self._next_seqs.clear()
        return step

    def _decode(self, lines: Iterable[bytes]) -> Iterator[Any]:
        with suppress(EOFError):  # A compressed file that was cut short ends like any other.
            for whole in lines:
                self.line += 1
                if len(whole) > LONGEST_LINE:
                    raise MalformedError(f"it has more than {LONGEST_LINE:,} bytes, the limit")
                if not (line := whole.removeprefix(codecs.BOM_UTF8).strip()):
                    continue
                try:
                    value = json.loads(line.decode())
                except (ValueError, RecursionError) as error:
                    is_torn = not whole.endswith(b"\n") and line.startswith(b"{")
                    if is_torn and not self.ending:
                        return
                    cause = error.msg if isinstance(error, json.JSONDecodeError) else error
                    raise MalformedError(f"it is not one JSON value in UTF-8 ({cause})") from None
                self._checksum_before = self._checksum
                self._checksum = checksum(line, self._checksum)
                yield value
