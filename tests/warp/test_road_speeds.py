"""The manual's analysis of Chicago's shuttles, held to Shapely, DuckDB and scikit-learn."""

import importlib.util
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import duckdb
import numpy as np
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
import shapely
from pyproj import Transformer

from pointstamp import warp

SCRIPT = Path(__file__).parents[2] / "docs" / "road-speeds" / "analyse.py"
SCALE_OF_UTM = 0.99964
"""The data's own metres are those of a map on which Chicago is this much smaller."""

pytestmark = pytest.mark.timeout(600)


@pytest.fixture(scope="module")
def done(data, tmp_path_factory):
    specification = importlib.util.spec_from_file_location("analyse", SCRIPT)
    script = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(script)
    given, folder = data / "chicago-shuttles", tmp_path_factory.mktemp("chicago")
    tables = {name: pyarrow.csv.read_csv(given / f"{f}.csv.gz") for name, f in script.FILES.items()}
    with chdir(folder), warp.Session(workers=2) as session:
        variation, tree, errors = script.analyse(session, given)
        speeds = session.query('fdb("speeds")').table
        results = {"speeds": speeds, "variation": variation, "tree": tree, "errors": errors}
        yield SimpleNamespace(session=session, folder=folder, **tables, **results)


def observed(done):
    """Each speed, with its reading as the file has it, and the speed that the file implies."""
    database = duckdb.connect()
    database.register("speeds", done.speeds)
    database.register("points", done.points)
    return database.sql("""
        with steps as (
            select trip, time, x, y,
                sqrt((x - lag(x) over earlier) ** 2 + (y - lag(y) over earlier) ** 2)
                    / (time - lag(time) over earlier) as implied
            from points window earlier as (partition by trip order by time))
        select road, speed, implied, x, y, lat, lon, steps.time
        from speeds join steps on speeds.trip = steps.trip and epoch(speeds.time) = steps.time
    """).fetchnumpy()


def test_lengths_and_nearest_roads_are_as_the_datas_makers_and_shapely_found(done):
    (tracks,) = done.session.query("""
        fdb("points").aggregate({trip: trip}, {track: array_agg({t: time, lat: lat, lon: lon})})
            .aggregate({trips: count(), metres: sum(path_length(track))})""")
    assert tracks["trips"] == 889
    assert tracks["metres"] * SCALE_OF_UTM == pytest.approx(2_869_213, rel=1e-4)
    (near,) = done.session.query(f"""
        fdb("points").map({{gap: snap(network, point(lat, lon), 1000).distance * {SCALE_OF_UTM}}})
            .aggregate({{close: sum(if (gap <= 20) 1 else 0), median: median(gap)}})""")
    assert near["close"] == pytest.approx(115_331, abs=20)
    assert near["median"] == pytest.approx(3.05, abs=0.02)


def test_each_reading_is_snapped_to_the_foot_of_a_road_close_by(done):
    rows = observed(done)
    corner = {each["vertex"]: (each["x"], each["y"]) for each in done.vertices.to_pylist()}
    ends = {e["edge"]: (corner[e["source"]], corner[e["target"]]) for e in done.edges.to_pylist()}
    roads = shapely.linestrings([ends[road] for road in rows["road"]])
    readings = shapely.points(rows["x"], rows["y"])
    spots = shapely.points(*Transformer.from_crs(4326, 32616).transform(rows["lat"], rows["lon"]))
    assert len(roads) == len(done.speeds) > 0.98 * len(done.points)
    assert shapely.distance(spots, roads).max() < 0.2
    gaps = shapely.distance(readings, roads)
    assert np.abs(shapely.distance(readings, spots) - gaps).max() < 0.3
    assert np.median(gaps) < 4


def test_variation_on_weekday_mornings_is_that_of_the_files_own_metres(done):
    rows, by_road = observed(done), {}
    local = rows["time"] - 5 * 3600  # Chicago kept summer time throughout April 2011.
    is_morning = np.is_busday((local // 86400).astype("datetime64[D]"))
    is_morning &= np.isin(local // 3600 % 24, [7, 8, 9])
    for road, speed in zip(rows["road"][is_morning], rows["implied"][is_morning], strict=True):
        by_road.setdefault(road, []).append(speed)
    expected = {road: np.std(v, ddof=1) / np.mean(v) for road, v in by_road.items() if len(v) >= 5}
    found = {row["road"]: row["variation"] for row in done.variation}
    assert len(found) > 200
    assert found == pytest.approx(expected, abs=0.005)
    assert (done.folder / "variation.html").read_text().count("variation:") == len(found)


def test_the_model_in_a_query_errs_as_in_scikit_learn_and_less_than_the_mean_does(done):
    errors = {row["split"]: row for row in done.errors}
    sets = {name: pq.read_table(done.folder / "examples" / f"{name}.parquet") for name in errors}
    trips = [set(each["trip"].to_pylist()) for each in sets.values()]
    assert sum(map(len, trips)) == len(set.union(*trips))
    for name, examples in sets.items():
        guesses = done.tree.predict(examples["features"].to_pylist())
        assert errors[name]["n"] == len(examples)
        assert errors[name]["mean_error"] == pytest.approx(
            np.abs(guesses - examples["speed"]).mean(), rel=1e-3
        )
    of_the_mean = np.abs(np.mean(sets["train"]["speed"].to_numpy()) - sets["test"]["speed"]).mean()
    assert errors["test"]["mean_error"] < 0.9 * of_the_mean
