import gzip
import re

import duckdb
import pyarrow as pa

import pointstamp as ps

REQUEST = re.compile(r'^(\S+) - - \[([^]]+)\] "(\S+) ([^ "]+)[^"]*" (\d{3}) (\d+|-)$')
QUERIES = {
    "origins": "select origin, count(*) from log group by 1",
    "statuses": "select status::int, count(*) from log group by 1",
    "hits": "select target, count(*) from log group by 1",
    "traffic": "select split_part(moment, ':', 1), sum(size) from log group by 1",
    "popular": "select target, count(*), 0 from log group by 1 order by 2 desc, 1 limit 10",
    "visited": "select origin, count(distinct target) from log group by 1",
    "sizes": """select unnest(quantile_disc(size, [0, 0.25, 0.5, 0.75, 1])),
        unnest([0, 0.25, 0.5, 0.75, 1]::double[]), 0 from log""",
    "largest": "select target, size from log order by 2 desc, 1 desc limit 3",
    "methods": "select distinct method, true from log",
    "malformed": "select line from parsed where origin = ''",
}


def oracle(lines):
    database = duckdb.connect()
    database.register("lines", pa.table({"line": lines}))
    database.execute(
        """create table parsed as select line, unnest(regexp_extract(line, ?,
            ['origin', 'moment', 'method', 'target', 'status', 'bytes'])) from lines""",
        [REQUEST.pattern],
    )
    database.execute(
        """create view log as select *, coalesce(try_cast(bytes as bigint), 0) as size
            from parsed where origin != ''"""
    )
    return {name: sorted(database.execute(query).fetchall()) for name, query in QUERIES.items()}


def test_the_calgary_log_gives_what_duckdb_does(data):
    path = data / "calgary-http" / "access-1994-11_1995-01.log.gz"
    lines = gzip.decompress(path.read_bytes()).decode().splitlines()
    result = ps.run("web-log", {"input": path}, workers=2)
    found = {name: sorted(epochs[0]) for name, epochs in result.items() if epochs}

    missing = found.pop("missing")
    assert len(missing) == 5
    assert all(line in lines and REQUEST.match(line)[5] == "404" for (line,) in missing)
    assert found == oracle(lines)
    assert found["origins"] == [("local", 73_633), ("remote", 39_921)]
    statuses = {200: 97_194, 302: 4_873, 304: 6_997, 403: 869, 404: 3_607, 500: 14}
    assert dict(found["statuses"]) == statuses
    assert sum(size for _, size in found["traffic"]) == 1_266_325_973
    assert (len(found["hits"]), len(found["malformed"])) == (2_657, 49)
    assert ("index.html", 27_144, 0) in found["popular"]
