"""Generated observations on a few roads, with missing values and nested fields."""

import random

import pyarrow as pa

from pointstamp.warp.fdb.writing import write

INDICES = ["loc=location:lat,lon", "speed=range", "kind=tag", "road=tag", "note=text"]


def points():
    chance = random.Random(11)
    return pa.Table.from_pylist(
        [
            {
                "id": number,
                "lat": 41 + chance.randrange(100) / 100,
                "lon": -88 + chance.randrange(100) / 100,
                "speed": chance.choice([None, *(each / 4 for each in range(80))]),
                "road": chance.choice([None, *range(12)]),
                "kind": chance.choice(["bus", "car", "vélo", None]),
                "note": " ".join(chance.sample(["wet", "dry", "dark", "busy"], 2)),
                "driver": {"age": chance.choice([None, 30, 45]), "town": chance.choice("AB")},
                "stops": chance.sample(range(4), chance.randrange(3)),
            }
            for number in range(1500)
        ]
    )


def roads():
    ids = [None, 3, *range(10)]
    return pa.table({"id": ids, "name": [f"road {place}" for place in range(len(ids))]})


def write_city(folder):
    write(folder / "points", points(), INDICES, shard_rows=200, row_group_rows=32)
    for half in (points()[:700], points()[700:]):
        write(folder / "by_road", half, ["road=tag"], shard_key="road", append=True)
    write(folder / "roads", roads(), ["id=tag"])
    return {name: folder / name for name in ("points", "by_road", "roads")}
