"""Loops: ingress, egress and feedback."""

import inspect
from numbers import Integral
from pathlib import Path
from typing import Generic, TypeVar

from pointstamp.dataflow.base_stream import BaseStream, check_stream
from pointstamp.dataflow.builder import Builder, Tap
from pointstamp.errors import FlowError, is_own_file
from pointstamp_spec.graph import Crossing, Node, Port, Scope
from pointstamp_spec.plan import RoundLimit

AnyStream = TypeVar("AnyStream", bound=BaseStream)


class Loop:
    """A loop context, from `Stream.loop`. Times inside it have one more counter than outside."""

    def __init__(self, builder: Builder, scope: Scope, max_rounds: int | None = None) -> None:
        self._builder = builder
        self._scope = scope
        self.name = scope[-1]
        """From which to name the operators in it."""
        """As it was given, or else made up. Errors call the loop by it."""
        if max_rounds is None:
            return
        if isinstance(max_rounds, bool) or not isinstance(max_rounds, Integral) or max_rounds < 1:
            raise FlowError(
                f"max_rounds must be a whole number of at least 1, or None, not {max_rounds!r}"
            )
        title = f"{self.name!r} ({_place_of_user()})"
        builder.round_limits[self.name] = RoundLimit(len(scope) - 1, title, int(max_rounds))

    def enter(self, stream: AnyStream) -> AnyStream:
        """Ingress: the stream inside the loop, at round 0."""
        check_stream(stream, self._builder, self._scope[:-1], self.name)
        port = self._add(Crossing.INGRESS)
        self._builder.connect(stream._taps, port)
        return stream._like([Tap(port)], stream._layout, self._scope)

    def leave(self, stream: AnyStream) -> AnyStream:
        """Egress: the stream outside the loop, with the records of all its rounds."""
        check_stream(stream, self._builder, self._scope, self.name)
        port = self._add(Crossing.EGRESS)
        self._builder.connect(stream._taps, port)
        return stream._like([Tap(port)], stream._layout, self._scope[:-1])

    def feedback(self, like: AnyStream) -> "Feedback[AnyStream]":
        """A way round the loop, for records of the same kind as those of `like`."""
        port = self._add(Crossing.FEEDBACK)
        return Feedback(like._like([Tap(port)], None, self._scope), port)

    def _add(self, crossing: Crossing) -> Port:
        name = self._builder.name(None, f"{self.name}/{crossing.value}")
        self._builder.add(Node(name, crossing, self._scope), None)
        return Port(name)


class Feedback(Generic[AnyStream]):
    """Use `stream` first, then `connect` the stream that is to go round."""

    def __init__(self, stream: AnyStream, port: Port) -> None:
        self.stream = stream
        """What was given to `connect`, one round later."""
        self._port = port
        self._is_connected = False

    def connect(self, again: AnyStream) -> None:
        """Send this stream round. It is called exactly once."""
        builder = self.stream._builder
        check_stream(again, builder, self.stream._scope, self._port.node)
        if self._is_connected:
            raise FlowError(f"{self._port.node!r} is already connected")
        self._is_connected = True
        builder.connect(again._taps, self._port)


def _place_of_user() -> str:
    """The line that asked for a loop, be it through a library."""
    frame = inspect.currentframe()
    while frame and frame.f_back and is_own_file(frame.f_code.co_filename):
        frame = frame.f_back
    return f"{Path(frame.f_code.co_filename).name}, line {frame.f_lineno}" if frame else "?"
