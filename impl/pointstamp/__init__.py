"""Timely dataflow in Python, formally specified."""

from pyarrow.compute import field as column

from pointstamp.dataflow.column_stream import ColumnStream
from pointstamp.dataflow.flow import Dataflow
from pointstamp.dataflow.loop import Loop
from pointstamp.dataflow.stream import Stream
from pointstamp.errors import CheckpointError, FlowError, InputError, JobError, PointstampError
from pointstamp.io.kafka.sink import KafkaSink
from pointstamp.io.kafka.source import KafkaSource
from pointstamp.io.options import File
from pointstamp.io.sink import Sink, SinkContext, TransactionalSink
from pointstamp.io.source import Advance, Bookmark, Position, Source, SourceContext
from pointstamp.runtime.inputs import InputHandle
from pointstamp.runtime.job import Job, Probe, Result
from pointstamp.runtime.launch import run, start
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Context, Vertex

__all__ = [
    "Advance",
    "Bookmark",
    "CheckpointError",
    "ColumnStream",
    "Context",
    "Dataflow",
    "File",
    "FlowError",
    "InputError",
    "InputHandle",
    "Job",
    "JobError",
    "KafkaSink",
    "KafkaSource",
    "Loop",
    "PointstampError",
    "Position",
    "Probe",
    "Result",
    "Sink",
    "SinkContext",
    "Source",
    "SourceContext",
    "Stream",
    "Time",
    "TransactionalSink",
    "Vertex",
    "column",
    "run",
    "start",
]
