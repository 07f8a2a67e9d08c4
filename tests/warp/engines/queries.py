"""Random queries, each written both in WFL and in SQL."""

import random
from typing import NamedTuple

KEYS = ["road", "kind", "driver", "driver.age", "stops", "speed", "id"]
MEASURES = [
    ("count()", "count(*)"),
    ("count(p.speed)", "count(speed)"),
    ("sum(p.id)", "sum(id)::BIGINT"),
    ("avg(p.speed)", "avg(speed)"),
    ("stddev(p.speed)", "stddev_samp(speed)"),
    ("min(p.kind)", "min(kind)"),
    ("max(p.speed)", "max(speed)"),
    ("count_distinct(p.road)", "count(DISTINCT road)"),
    ("array_agg(p.id)", "coalesce(list(id ORDER BY id), [])"),
]


class Pair(NamedTuple):
    wfl: str
    sql: str
    is_ordered: bool = False


def generated(seed):
    chance = random.Random(seed)
    condition = _condition(chance, 2)
    wfl = f'fdb("{chance.choice(["points", "points", "by_road"])}")'
    if "loc" in condition.wfl:
        wfl = 'fdb("points")'
    wfl, sql = f"{wfl}.find({condition.wfl})", f"SELECT * FROM points WHERE {condition.sql}"
    if chance.random() < 0.3:
        wfl, sql = f"{wfl}.filter(p => p.id % 3 > 0)", f"SELECT * FROM ({sql}) WHERE id % 3 > 0"
    ending = ENDINGS[seed % len(ENDINGS)](chance, f"({sql})")
    return Pair(wfl + ending.wfl, ending.sql, ending.is_ordered)


def _condition(chance, depth):
    if depth and chance.random() < 0.6:
        left, right = _condition(chance, depth - 1), _condition(chance, depth - 1)
        word = chance.choice(["AND", "OR"])
        return Pair(f"({left.wfl} {word} {right.wfl})", f"({left.sql} {word} {right.sql})")
    south, west = 41 + chance.randrange(60) / 100, -88 + chance.randrange(60) / 100
    north, east, low = south + 0.5, west + 0.4, chance.randrange(15)
    roads = chance.sample(range(14), 5)
    return chance.choice(
        [
            Pair(
                f"loc IN rect({south}, {west}, {north}, {east})",
                f"lat BETWEEN {south}e0 AND {north}e0 AND lon BETWEEN {west}e0 AND {east}e0",
            ),
            Pair(*[f"speed BETWEEN {low} AND {low + 8}"] * 2),
            Pair(*[f"speed > {low}"] * 2),
            Pair(f"road IN {roads}", f"road IN {tuple(roads)}"),
            Pair('kind == "vélo"', "kind = 'vélo'"),
            Pair("driver.age == 30", "driver.age = 30"),
        ]
    )


def _projection(chance, rows):
    return Pair(
        ".map(p => {id: p.id, twice: p.speed * 2, driver: p.driver})",
        f"SELECT id, speed * 2 AS twice, driver FROM {rows}",
    )


def _aggregate(chance, rows):
    keys, measures = chance.sample(KEYS, chance.randrange(3)), chance.sample(MEASURES, 3)
    wfl_keys = ", ".join(f"k{n}: p.{key}" for n, key in enumerate(keys))
    wfl_measures = ", ".join(f"m{n}: {wfl}" for n, (wfl, _) in enumerate(measures))
    columns = [f"{each} AS c{n}" for n, each in enumerate([*keys, *(sql for _, sql in measures)])]
    return Pair(
        f".aggregate({f'p => {{{wfl_keys}}}, ' if keys else ''}p => {{{wfl_measures}}})",
        f"SELECT {', '.join(columns)} FROM {rows} GROUP BY ({', '.join(keys)})",
    )


def _top_groups(chance, rows):
    return Pair(
        ".aggregate(p => {road: p.road}, p => {n: count()}).sort_desc(p => p.n).limit(4)",
        f"SELECT road, count(*) AS n FROM {rows} GROUP BY road ORDER BY n DESC, road LIMIT 4",
        is_ordered=True,
    )


def _sort(chance, rows):
    key, way = chance.choice(["speed", "kind", "road"]), chance.choice(["asc", "desc"])
    count, least = chance.choice([0, 1, 20, 5000]), chance.choice([0, 700])
    kept = f".filter(p => p.id >= {least})" if least else ""
    return Pair(
        f".map(p => {{id: p.id, key: p.{key}}}).sort_{way}(p => p.key){kept}"
        f".map(p => {{id: p.id}}).limit({count})",
        f"SELECT id FROM {rows} WHERE id >= {least} ORDER BY {key} {way}, id LIMIT {count}",
        is_ordered=True,
    )


def _distinct(chance, rows):
    key = chance.choice(KEYS)
    return Pair(
        f".map(p => {{id: p.id, key: p.{key}}}).distinct(p => p.key)",
        f"SELECT min(id) AS least, {key} FROM {rows} GROUP BY {key}",
    )


def _flatten(chance, rows):
    return Pair(
        ".flatten(p => p.stops.map(s => {id: p.id, stop: s}))",
        f"SELECT id, unnest(stops) AS stop FROM {rows}",
    )


def _join(chance, rows):
    pair = "(p, r) => {id: p.id, name: r.name}"
    wfl = chance.choice(
        [
            f'.join(fdb("roads"), p => p.road, r => r.id, {pair}, "hash")',
            f'.join(fdb("roads"), p => p.road, r => r.id, {pair}, "broadcast")',
            f'.sub_flow(p => fdb("roads").find(id == p.road), {pair})',
        ]
    )
    sql = f"SELECT p.id, r.name FROM {rows} p JOIN roads r ON p.road = r.id"
    if chance.random() < 0.5:
        return Pair(wfl, sql)
    return Pair(
        f"{wfl}.aggregate(p => {{name: p.name}}, p => {{n: count()}})",
        f"SELECT name, count(*) FROM ({sql}) GROUP BY name",
    )


ENDINGS = [_projection, _aggregate, _join, _top_groups, _sort, _aggregate, _distinct, _flatten]
