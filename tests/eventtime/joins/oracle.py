"""Joins by DuckDB. A record is ``(key, time, id)``. In a table, the id None is a deletion."""

import duckdb
import pyarrow as pa

DATABASE = duckdb.connect()
SCHEMA = pa.schema([(name, pa.int64()) for name in ("key", "time", "id", "line")])
JOINS = {"inner": "inner", "left": "left", "right": "right", "outer": "full"}


def not_late(records, tolerance):
    times = [time for _, time, _ in records]
    kept, greatest = [], min(times, default=0)
    for record, time in zip(records, times, strict=True):
        greatest = max(greatest, time)
        if time >= greatest - tolerance:
            kept.append(record)
    return kept


def query(text, **tables):
    for name, records in tables.items():
        rows = [dict(zip(SCHEMA.names, (*each, n), strict=True)) for n, each in enumerate(records)]
        DATABASE.register(name, pa.Table.from_pylist(rows, SCHEMA))
    return sorted(DATABASE.execute(text).fetchall(), key=repr)


def interval_join(left, right, lower, upper, how, inclusive="both"):
    """``(key, left id, right id, timestamp)``."""
    above = ">=" if inclusive in ("both", "lower") else ">"
    below = "<=" if inclusive in ("both", "upper") else "<"
    return query(
        f"""select coalesce(l.key, r.key), l.id, r.id, greatest(l.time, r.time)
        from l {JOINS[how]} join r on l.key = r.key
        and r.time {above} l.time + ({lower}) and r.time {below} l.time + ({upper})""",
        l=left,
        r=right,
    )


def table_join(stream, table, how, expire_after=None):
    is_fresh = f"s.time < v.time + {expire_after}" if expire_after else "true"
    return query(
        f"""with versions as (
            from t qualify line = max(line) over (partition by key, time)
        ), joined as (
            select s.key, s.id, case when {is_fresh} then v.id end as found, s.time
            from s asof left join versions v on s.key = v.key and s.time >= v.time
        ) from joined where found is not null or {how == "left"}""",
        s=stream,
        t=table,
    )
