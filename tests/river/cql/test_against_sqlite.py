"""Generated queries equal SQLite's, which are evaluated afresh at every instant."""

import os
import sqlite3
from collections import Counter
from contextlib import closing

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.river.cql import generated
from tests.river.cql.running import ordered, run

EXAMPLES = int(os.environ.get("POINTSTAMP_EXAMPLES", 20))
STREAMERS = {
    "istream": lambda before, now: now - before,
    "dstream": lambda before, now: before - now,
    "rstream": lambda before, now: now,
}


def store(database, name, records):
    database.execute(f"create table {name} (n integer primary key, time int, a int, b int, w text)")
    database.executemany(f"insert into {name} (time, a, b, w) values (?, ?, ?, ?)", records)


def stream_of(database, streamer, sql, instants):
    records, before = [], Counter()
    for instant in instants:
        now = Counter(database.execute(sql, {"t": instant}).fetchall())
        records += [(instant, *row) for row in STREAMERS[streamer](before, now).elements()]
        before = now
    return ordered(records)


@settings(max_examples=EXAMPLES, phases=[Phase.generate])
@given(
    first=generated.relations(["s", "u"]),
    second=generated.relations(["v", "s"], depth=0),
    streamer=st.sampled_from(list(STREAMERS)),
    s=generated.streams,
    u=generated.streams,
    r=generated.tables,
    manner=st.sampled_from([(1, "", "all"), (2, "@Parallel", "all"), (2, "", "none")]),
)
def test_a_query_and_one_on_its_stream(first, second, streamer, s, u, r, manner):
    workers, annotation, optimise = manner
    text = f"""{generated.DECLARATIONS}
        {annotation} v = {streamer}({first.cql});
        {annotation} view later : {generated.SHAPE} relation = {second.cql};
        """ + "".join(f"{each}_of = {each}(select * from later);" for each in STREAMERS)
    named = [dict(zip(("time", "a", "b", "w"), record, strict=True)) for record in r]
    result = run(text, workers, {"optimise": optimise}, s=s, u=u, r=[named])

    records = {"s": [each for e in s for each in e], "u": [each for e in u for each in e], "r": r}
    times = [time for listed in records.values() for time, *_ in listed if time is not None]
    instants = range(min(times), max(times) + 1)
    with closing(sqlite3.connect(":memory:")) as database:
        for name, listed in records.items():
            store(database, name, listed)
        expected = stream_of(database, streamer, first.sql, instants)
        assert result["v"] == expected
        store(database, "v", expected)
        for each in STREAMERS:
            assert result[f"{each}_of"] == stream_of(database, each, second.sql, instants)
