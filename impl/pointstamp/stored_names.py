"""The names under which pickles store our own classes, so that those may move.

A pickle names a class by its module. What a release stored must open in every later one, so ours
are pickled as calls of `find`, whose path is the only one that is stored and must never change.
When a class moves or is renamed, change its place below. A name is never changed or removed.
"""

from functools import cache
from pkgutil import resolve_name
from typing import Any

PLACES = {
    # Pickling itself
    "pickle.class by value": "pointstamp.runtime.shipping:_find_class",
    "pickle.columns": "pointstamp.recovery.pickling:_columns",
    "pickle.function by value": "pointstamp.recovery.pickling:_function",
    "pickle.reference": "pointstamp.recovery.pickling:_referred",
    # Public classes
    "Advance": "pointstamp.io.source:Advance",
    "Alarm": "pointstamp.eventtime.computation:Alarm",
    "Bookmark": "pointstamp.io.source:Bookmark",
    "CheckpointError": "pointstamp.errors:CheckpointError",
    "Clock": "pointstamp.io.marks:Clock",
    "Computation": "pointstamp.eventtime.computation:Computation",
    "Count": "pointstamp.eventtime.windows.shapes:Count",
    "Ended": "pointstamp.io.marks:Ended",
    "File": "pointstamp.io.options:File",
    "FlowError": "pointstamp_spec.errors:FlowError",
    "FromPartition": "pointstamp.io.marks:FromPartition",
    "Idle": "pointstamp.io.marks:Idle",
    "InputError": "pointstamp.errors:InputError",
    "JobError": "pointstamp.errors:JobError",
    "MoveError": "pointstamp.errors:MoveError",
    "Partitions": "pointstamp.io.marks:Partitions",
    "PointstampError": "pointstamp_spec.errors:PointstampError",
    "Position": "pointstamp.io.source:Position",
    "Record": "pointstamp.eventtime.forms:Record",
    "Session": "pointstamp.eventtime.windows.shapes:Session",
    "Sink": "pointstamp.io.sink:Sink",
    "Sliding": "pointstamp.eventtime.windows.shapes:Sliding",
    "Source": "pointstamp.io.source:Source",
    "Time": "pointstamp_spec.time:Time",
    "Timer": "pointstamp.eventtime.computation:Timer",
    "TransactionalSink": "pointstamp.io.sink:TransactionalSink",
    "Tumbling": "pointstamp.eventtime.windows.shapes:Tumbling",
    "Vertex": "pointstamp_spec.vertex:Vertex",
    "Watermark": "pointstamp.io.marks:Watermark",
    # Inputs and outputs
    "input.BringsWatermarks": "pointstamp.io.marks:BringsWatermarks",
    "input.Placed": "pointstamp.io.marks:Placed",
    "input.ReaderEnded": "pointstamp.io.marks:ReaderEnded",
    "output.Columns": "pointstamp.io.writing.parquet_sink:Columns",
    "output.Lines": "pointstamp.io.writing.encoders:Lines",
    # Event time
    "event.Agenda": "pointstamp.eventtime.agenda:Agenda",
    "event.Computed": "pointstamp.eventtime.turns:Kept",
    "event.Confluence": "pointstamp.eventtime.merging:Confluence",
    "event.Ledger": "pointstamp.eventtime.partitions:Ledger",
    "event.Memory": "pointstamp.eventtime.reports:Memory",
    "event.Partition": "pointstamp.eventtime.partitions:Partition",
    "event.Peaks": "pointstamp.eventtime.partitions:Peaks",
    "event.Report": "pointstamp.eventtime.reports:Report",
    "event.Setting": "pointstamp.eventtime.timers:Setting",
    "event.Slot": "pointstamp.eventtime.keyed:Slot",
    "event.Timers": "pointstamp.eventtime.timers:Timers",
    "join.Row": "pointstamp.eventtime.joins.rows:Row",
    "join.Rows": "pointstamp.eventtime.joins.rows:Rows",
    "join.Versions": "pointstamp.eventtime.joins.table:Kept",
    "window.Counter": "pointstamp.eventtime.windows.folds:_Counter",
    "window.Filling": "pointstamp.eventtime.windows.folds:_Filling",
    "window.Grid": "pointstamp.eventtime.windows.shapes:Grid",
    "window.GridReviser": "pointstamp.eventtime.windows.revisions:GridReviser",
    "window.Revisable": "pointstamp.eventtime.windows.revisions:_Window",
    "window.RevisedWindow": "pointstamp.eventtime.windows.folds:RevisedWindow",
    "window.SessionReviser": "pointstamp.eventtime.windows.revisions:SessionReviser",
    "window.Window": "pointstamp.eventtime.windows.folds:Window",
    # Libraries
    "graph.Program": "pointstamp.graph.program:Program",
    "graph.Width": "pointstamp.graph.ids:Width",
    "learning.Gather": "pointstamp.learning.reducing:Gather",
    "learning.Newton": "pointstamp.learning.newton:Newton",
    "learning.Reading": "pointstamp.learning.training_rows:Reading",
    "learning.Slice": "pointstamp.learning.reducing:Slice",
    "zeitgeist.Model": "pointstamp.examples.zeitgeist:Model",
    # River
    "cql.Backwards": "pointstamp.river.cql.operators.accumulators:_Backwards",
    "cql.Count": "pointstamp.river.cql.operators.accumulators:Count",
    "cql.Distinct": "pointstamp.river.cql.operators.accumulators:Distinct",
    "cql.FloatSum": "pointstamp.river.cql.operators.accumulators:FloatSum",
    "cql.Greatest": "pointstamp.river.cql.operators.accumulators:Greatest",
    "cql.Group": "pointstamp.river.cql.operators.aggregation:Group",
    "cql.IntegerSum": "pointstamp.river.cql.operators.accumulators:IntegerSum",
    "cql.Least": "pointstamp.river.cql.operators.accumulators:Least",
    "cql.Partition": "pointstamp.river.cql.operators.windows:Partition",
    "cql.Period": "pointstamp.river.cql.periods:Period",
    "cql.Sides": "pointstamp.river.cql.operators.joins:Sides",
    "cql.Sliding": "pointstamp.river.cql.operators.windows:Sliding",
    "river.Answers": "pointstamp.river.copies:_Answers",
    "river.Desk": "pointstamp.river.stations:Desk",
    "river.End": "pointstamp.river.program:End",
    "river.Memory": "pointstamp.river.firing:Memory",
    "river.Parcel": "pointstamp.river.queues:Parcel",
    "river.Tickets": "pointstamp.river.copies:_Tickets",
    "sawzall.sketch": "pointstamp.river.sawzall.sketches:_restore",
    "streamit.Held": "pointstamp.river.streamit.blocks:Held",
    "streamit.LoopState": "pointstamp.river.streamit.feedback:LoopState",
    "streamit.Memory": "pointstamp.river.streamit.filters:Memory",
}

_NAMES = {tuple(place.split(":")): name for name, place in PLACES.items()}


@cache
def find(name: str) -> Any:
    if name not in PLACES:
        raise LookupError(f"it holds a {name}, which only a newer pointstamp has")
    return resolve_name(PLACES[name])


def reduced(kind: Any) -> Any:
    """What a pickler's ``reducer_override`` returns for a class or a function.

    >>> from pointstamp import Time
    >>> reduced(Time) == (find, ("Time",)) and find("Time") is Time
    True
    >>> reduced(int)
    NotImplemented
    """
    name = _NAMES.get((kind.__module__, kind.__qualname__))
    return NotImplemented if name is None else (find, (name,))
