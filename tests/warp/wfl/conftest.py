import random
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest

from pointstamp.warp.fdb.database import Database
from pointstamp.warp.fdb.writing import write
from tests.warp.wfl.hosting import Wfl


@pytest.fixture(scope="session")
def points():
    chance = random.Random(5)

    def maybe(value):
        return None if chance.random() < 0.15 else value

    def stop():
        return {"id": maybe(chance.randrange(5)), "wait": chance.randrange(9) / 2}

    return [
        {
            "n": n,
            "trip": maybe(chance.choice(["red", "rose", "blue"])),
            "road": maybe(chance.randrange(6)),
            "lat": 41.85 + chance.random() * 0.04,
            "lon": -87.69 + chance.random() * 0.06,
            "speed": maybe(chance.randrange(60) / 2),
            "at": datetime(2024, 3, 9, tzinfo=UTC) + timedelta(hours=n),
            "ok": maybe(chance.random() < 0.5),
            "note": maybe(" ".join(chance.sample(["Wet", "slow", "bus", "lane"], 2))),
            "car": maybe({"make": chance.choice("ab"), "seats": chance.randrange(2, 6)}),
            "stops": maybe([stop() for _ in range(chance.randrange(4))]),
        }
        for n in range(80)
    ]


@pytest.fixture(scope="session")
def roads():
    return [{"id": n, "name": f"road {n}", "length": 100.0 * (n + 1)} for n in range(5)]


@pytest.fixture(scope="session")
def databases(tmp_path_factory, points, roads):
    folder = tmp_path_factory.mktemp("wfl")
    indices = ["loc=location:lat,lon", "speed=range", "trip=tag", "note=text", "stops.id=tag"]
    indices += ["near=area:lat,lon,radius=300", "label=tag:trip,car.make"]
    write(folder / "points", pa.Table.from_pylist(points), indices)
    narrow = pa.schema({"id": pa.int8(), "name": pa.string(), "length": pa.float32()})
    write(folder / "roads", pa.Table.from_pylist(roads, narrow), ["id=tag"])
    return {name: Database.open(folder / name) for name in ("points", "roads")}


@pytest.fixture
def wfl(databases):
    interpreter = Wfl(**databases)
    interpreter.evaluate('points = fdb("points"); roads = fdb("roads")')
    return interpreter
