"""Generated observations of speed on the roads of a country, over half a year."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

ROADS, TOWNS = 5000, 25
FIRST_DAY, DAYS = 19_723, 182
"""The first day is a Monday."""
CITY = 37.76, -122.44
CITY_SIDE = 0.12

_BATCH_ROWS = 1_000_000
_TRAFFIC_BY_HOUR = np.array([1] * 6 + [3, 7, 10, 6] + [4] * 6 + [7, 9, 6, 4, 3, 2, 1, 1])


def observations(rows: int) -> Iterator[pa.RecordBatch]:
    """In the order of time. The city has 1 road in 25, and about a fifth of the traffic."""
    random = np.random.default_rng(1)
    towns = np.vstack([CITY, random.uniform([33, -121], [41, -115], (TOWNS - 1, 2))])
    town = np.arange(ROADS) % TOWNS
    start = towns[town] + random.uniform(-0.4, 0.4, (ROADS, 2)) * CITY_SIDE
    stretch = random.uniform(-0.1, 0.1, (ROADS, 2)) * CITY_SIDE
    traffic = np.where(town == 0, 6.0, 1.0)
    usual_speed, variation = random.uniform(8, 30, ROADS), random.uniform(0.1, 0.5, ROADS)
    for first in range(0, rows, _BATCH_ROWS):
        count = min(_BATCH_ROWS, rows - first)
        road = random.choice(ROADS, count, p=traffic / traffic.sum())
        day = (first + np.arange(count)) * DAYS // rows
        hour = random.choice(24, count, p=_TRAFFIC_BY_HOUR / _TRAFFIC_BY_HOUR.sum())
        time = np.sort((FIRST_DAY + day) * 86_400 + hour * 3600 + random.integers(0, 3600, count))
        lat, lon = (start[road] + random.random((count, 1)) * stretch[road]).round(6).T
        shape = variation[road] ** -2
        columns = {
            "road": road,
            "vehicle": random.integers(0, 1_000_000, count),
            "lat": lat.copy(),
            "lon": lon.copy(),
            "time": time,
            "hour": time // 3600 % 24,
            "weekday": (time // 86_400 - FIRST_DAY) % 7 + 1,
            "speed": random.gamma(shape, usual_speed[road] / shape).round(2),
        }
        yield pa.record_batch(columns)
