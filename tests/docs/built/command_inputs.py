"""The files that the manual's commands name, as a reader might have them."""

import gzip
import math
import re

import pyarrow as pa
import pyarrow.parquet as pq

from tests.docs.sites import ROOT


def passing_on(source, target):
    flow = f"flow = ps.Dataflow()\nflow.input({source!r}).output({target!r})\n"
    return f"import pointstamp as ps\n\n{flow}"


def first_block(page):
    text = (ROOT / "docs" / page).read_text()
    return re.search(r"^```text\n(.*?)^```", text, re.MULTILINE | re.DOTALL)[1]


SIGNAL = [math.sin(n / 3) for n in range(2000)]
TEXTS = {
    "access.log": "".join(
        f'{host} - - [01/Nov/1994:09:00:0{second} -0700] "GET /tea.html HTTP/1.0" 200 300\n'
        for second, host in enumerate(["ada", "bo", "ada"])
    ),
    "bill.py": passing_on("in", "bills"),
    "book.txt": "to be or\nnot to be\n",
    "changes.csv": "src,dst,diff\n1,2,1\n2,3,1\n1,2,-1\n",
    "clean.py": passing_on("raw", "out"),
    "clicks.jsonl": '{"user": "ada"}\n{"user": "bo"}\n',
    "edges.csv": "src,dst\n1,2\n2,3\n4,5\n",
    "events.csv": "key,time,value\na,1,2\na,12,3\n",
    "friends.csv": "src,dst\nada,bo\n",
    "hits.cql": first_block("cql.md"),
    "hits.szl": first_block("sawzall.md"),
    "iris.csv": "petal,species\n1.4,setosa\n4.7,versicolor\n6.0,virginica\n5.1,virginica\n",
    "logs.csv": "time,origin,target\n1,a,b\n2,a,c\n",
    "myflow.py": (ROOT / "docs" / "tutorial" / "balance.py").read_text(),
    "points.csv": "trip,lat,lon,speed\n1,41.87,-87.66,6\n1,41.87,-87.65,10\n2,41.86,-87.68,20\n",
    "queries.csv": "at,query\n2024-01-01T00:00:00Z,tea\n2024-01-01T00:00:01Z,tea\n",
    "quotes.csv": "side,ticker,price,shares\nask,A,10,500\nbid,A,10,500\n",
    "samples.txt": "".join(f"{value}\n" for value in SIGNAL[:20]),
    "slow.wfl": 'fdb("points").find(speed < 15)\n',
    "smooth.str": first_block("streamit.md"),
    "tags.csv": "user,hashtag,time\nada,tea,1\nbo,tea,2\n",
    "trips.csv": "station,started,fare\nnorth,2024-01-01T09:00:00Z,2.5\n",
    "tweets.csv": "user,text\nada,#tea with @bo\n",
    "users.txt": "bo\n",
}
COMPRESSED = {
    "access.log.gz": TEXTS["access.log"],
    "book.txt.gz": TEXTS["book.txt"],
    "points.csv.gz": "trip,time,lon,lat\n"
    + "".join(f"{n % 7},{1_301_632_000 + n},-87.66,41.87\n" for n in range(100)),
    "wiki-Vote.txt.gz": "# FromNodeId\tToNodeId\n1\t2\n2\t3\n",
}


def write_inputs(folder):
    for name, text in TEXTS.items():
        (folder / name).write_text(text)
    for name, text in COMPRESSED.items():
        (folder / name).write_bytes(gzip.compress(text.encode()))
    pq.write_table(pa.table({"value": SIGNAL}), folder / "signal.parquet")
