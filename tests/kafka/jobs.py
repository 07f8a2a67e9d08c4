"""Small jobs that copy their input to their output."""

from contextlib import contextmanager

import pointstamp as ps
from pointstamp.batches import schema_of
from pointstamp.io.paths import sink_for, source_for


def copy_flow(columns=None, output_columns=None):
    flow = ps.Dataflow()
    flow.input("in", columns).output("out", columns=output_columns)
    return flow


flow = copy_flow()


def read(topic, options="", columns=None, **run_options):
    url = topic.url(f"bounded=true&{options}")
    return ps.run(copy_flow(columns), {"in": url}, **run_options)["out"].get(0, [])


def records_of(topic, options="", columns=None):
    """What the source yields in this process, which is quicker than a job."""
    source = source_for(topic.url(f"bounded=true&{options}"))
    items = source.read(ps.SourceContext("in", columns and schema_of(columns)))
    return [record for item in items if not isinstance(item, ps.Bookmark) for record in item]


@contextmanager
def started(url, **options):
    """An endless job, and the list of the records that it has published."""
    seen = []
    job = ps.start(copy_flow(), {"in": url}, **options)
    try:
        job.subscribe("out", lambda epoch, records: seen.extend(records))
        yield job, seen
    finally:
        job.stop()


@contextmanager
def opened(url, saved=None, columns=None, exactly_once=True):
    """A sink in this process, for a test to take through the runtime's calls."""
    sink = sink_for(url)
    job = url.partition("?")[0].rpartition("/")[2]
    sink.open(ps.SinkContext("out", columns, job=job, exactly_once=exactly_once, saved=saved))
    try:
        yield sink
    finally:
        sink.close()


def prepared(sink, records):
    sink.write(0, sink.encoder()(list(records)))
    return sink.prepare(False)
