"""Timely dataflow in Python, formally specified."""

from pyarrow.compute import field as column

from pointstamp.dataflow.column_stream import ColumnStream, Groups
from pointstamp.dataflow.flow import Dataflow
from pointstamp.dataflow.loop import Feedback, Loop
from pointstamp.dataflow.stream import Stream
from pointstamp.errors import (
    CheckpointError,
    FlowError,
    InputError,
    JobError,
    MoveError,
    PointstampError,
)
from pointstamp.eventtime.computation import Alarm, Computation, Timer
from pointstamp.eventtime.events import Events
from pointstamp.eventtime.forms import Record
from pointstamp.eventtime.keyed_events import KeyedEvents
from pointstamp.eventtime.windows.shapes import Count, Session, Sliding, Tumbling
from pointstamp.eventtime.windows.windowed import Windowed
from pointstamp.io.kafka.sink import KafkaSink
from pointstamp.io.kafka.source import KafkaSource
from pointstamp.io.marks import Clock, Ended, FromPartition, Idle, Partitions, Watermark
from pointstamp.io.options import File
from pointstamp.io.reading.direct import read_batches
from pointstamp.io.sink import Sink, SinkContext, TransactionalSink
from pointstamp.io.source import Advance, Bookmark, Position, Source, SourceContext
from pointstamp.keys import key_group, key_hash, row_hashes
from pointstamp.operators.ordering import total_order
from pointstamp.runtime.inputs import InputHandle
from pointstamp.runtime.job import Job, Probe, Result
from pointstamp.runtime.launch import run, start
from pointstamp.runtime.moves import KeyMove, KeyRange
from pointstamp.streams.injector import Injector
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import ColumnState, Context, Vertex

__all__ = [
    "Advance",
    "Alarm",
    "Bookmark",
    "CheckpointError",
    "Clock",
    "ColumnState",
    "ColumnStream",
    "Computation",
    "Context",
    "Count",
    "Dataflow",
    "Ended",
    "Events",
    "Feedback",
    "File",
    "FlowError",
    "FromPartition",
    "Groups",
    "Idle",
    "Injector",
    "InputError",
    "InputHandle",
    "Job",
    "JobError",
    "KafkaSink",
    "KafkaSource",
    "KeyMove",
    "KeyRange",
    "KeyedEvents",
    "Loop",
    "MoveError",
    "Partitions",
    "PointstampError",
    "Position",
    "Probe",
    "Record",
    "Result",
    "Session",
    "Sink",
    "SinkContext",
    "Sliding",
    "Source",
    "SourceContext",
    "Stream",
    "Time",
    "Timer",
    "TransactionalSink",
    "Tumbling",
    "Vertex",
    "Watermark",
    "Windowed",
    "column",
    "key_group",
    "key_hash",
    "read_batches",
    "row_hashes",
    "run",
    "start",
    "total_order",
]
