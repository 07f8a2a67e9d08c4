"""Every encoding that Arrow has gives the answer that plain Python gives for the same values."""

import datetime as dt
import uuid
from collections import Counter
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import pointstamp as ps
from pointstamp import plain_types
from pointstamp.operators import column_join
from tests.simulation import simulate

WORDS = ["a", "b", "c"]
ENCODINGS = {
    "view": (WORDS, lambda cells: pa.array(cells, pa.string_view())),
    "bytes view": ([b"a", b"b", b"c"], lambda cells: pa.array(cells, pa.binary_view())),
    "dictionary": (WORDS, lambda cells: pa.array(cells).dictionary_encode("encode")),
    "runs": (WORDS, lambda cells: pc.run_end_encode(pa.array(cells))),
    "half": ([1.0, 1.5, 2.0], lambda cells: pa.array(cells).cast(pa.float16())),
    "short decimal": (list(map(Decimal, "129")), lambda cells: pa.array(cells, pa.decimal64(1))),
}


def through(build, *batches):
    class Sender(ps.Vertex):
        def on_batch(self, port, batch, time):
            for columns in batches:
                self.send_batch(0, pa.record_batch(columns), time)

    flow = ps.Dataflow()
    build(flow.input("in").apply(Sender).to_columns()).output("out")
    return Counter(simulate(flow, {"in": [[0]]}, workers=3)["out"].get(0, []))


@pytest.mark.parametrize("name", ENCODINGS)
def test_an_encoded_column_is_grouped_joined_and_compared_by_its_values(name):
    (a, b, c), encode = ENCODINGS[name]
    parts = [a, b, None, a], [c, b, a, None]
    batches = [{"k": encode([c, *part]).slice(1), "g": [0] * 4} for part in parts]
    counts = Counter(parts[0] + parts[1])
    assert through(lambda s: s.group_by("k").aggregate(n="count"), *batches) == Counter(
        counts.items()
    )
    assert through(lambda s: s.join(s, "k"), *batches) == {(a, 0, 0): 9, (b, 0, 0): 4, (c, 0, 0): 1}
    carried = through(lambda s: s.join(s.select("g"), "g"), *batches)
    assert carried == {(key, 0): 8 * count for key, count in counts.items()}
    assert through(lambda s: s.group_by().aggregate(m=("k", "max")), *batches) == {(c,): 1}


def test_views_within_lists_and_structs_are_exchanged():
    kind = pa.large_list(pa.struct({"word": pa.string_view()}))
    columns = {"k": range(8), "v": pa.array([[{"word": str(n)}] for n in range(8)], kind)}

    def words(batch):
        return {"word": batch["v"].flatten().field("word")}

    found = through(lambda s: s.exchange("k").map_batches(words), columns)
    assert found == {(str(n),): 1 for n in range(8)}


def test_uuids_are_keys():
    one, two = uuid.UUID(int=1), uuid.UUID(int=2)
    columns = {"k": pa.array([one.bytes, two.bytes, one.bytes], pa.binary(16)).cast(pa.uuid())}
    assert through(lambda s: s.join(s, "k"), columns) == {(one,): 4, (two,): 1}
    counted = through(lambda s: s.group_by("k").aggregate(n="count"), columns)
    assert counted == {(one.bytes, 2): 1, (two.bytes, 1): 1}


@pytest.mark.parametrize(
    "kind", [pa.duration("ns"), pa.time64("ns"), pa.timestamp("s"), pa.date32()], ids=str
)
def test_times_that_python_cannot_hold_are_keys(kind):
    far = 2**40 + 1 if kind.bit_width == 64 else 2**30
    columns = {"k": pa.array([far, 1, far], kind)}
    counted = through(lambda s: s.group_by("k").aggregate(n="count").select("n"), columns)
    assert counted == {(1,): 1, (2,): 1}


@pytest.mark.parametrize("keys", [(), ("k",)])
def test_durations_have_extremes_and_a_sum(keys):
    spans = [dt.timedelta(seconds=n) for n in (5, -2, 9)]
    batches = [{"k": [spans[0]] * 2, "v": pa.array([each, None])} for each in spans]
    asked = {name: ("v", name) for name in ("min", "max", "sum", "count")}
    found = through(lambda s: s.group_by(*keys).aggregate(asked).select(*asked), *batches)
    assert found == {(min(spans), max(spans), sum(spans, dt.timedelta()), 3): 1}


@pytest.mark.parametrize(
    ("values", "function", "message"),
    [
        (pa.array([2**62] * 2, pa.duration("ns")), "sum", "does not fit in a 64-bit integer"),
        ([dt.timedelta(1)], "mean", "the mean of 'v', which has the type duration"),
        ([dt.date(2024, 1, 1)], "sum", "the sum of 'v', which has the type date"),
        ([[1]], "max", "the max of 'v', which has the type list"),
    ],
)
def test_an_aggregate_that_a_column_cannot_have_is_refused(values, function, message):
    with pytest.raises(ps.JobError, match=message):
        through(lambda s: s.group_by().aggregate(m=("v", function)), {"v": values})


def test_instants_match_across_time_zones_and_keys_of_no_type_match_nothing():
    columns = {
        "utc": pa.array([1, 2], pa.timestamp("s", "UTC")),
        "east": pa.array([1000, 0], pa.timestamp("ms", "+09:00")),
        "none": pa.nulls(2),
    }
    matched = through(lambda s: s.select({"k": "utc"}).join(s.select({"k": "east"}), "k"), columns)
    assert matched == {(dt.datetime.fromtimestamp(1, dt.UTC),): 1}
    assert not through(lambda s: s.join(s, "none"), columns)


@pytest.mark.parametrize("name", [".k", "left", "0"])
def test_a_name_is_never_read_as_a_path(name):
    columns = {name: [7, 7], ".v": [1, 2]}
    assert through(lambda s: s.group_by(name).aggregate({".n": (".v", "sum")}), columns) == {
        (7, 3): 1
    }
    assert through(lambda s: s.select(name).join(s, name), columns) == {(7, 1): 2, (7, 2): 2}


@pytest.mark.parametrize(("kind", "digits"), [(pa.decimal128, 38), (pa.decimal256, 76)])
def test_a_sum_of_decimals_does_not_wrap_round(kind, digits):
    def total(*leading):
        values = pa.array([Decimal(n * 10 ** (digits - 1)) for n in leading], kind(digits))
        return through(lambda s: s.group_by().aggregate(sum=("v", "sum")), {"v": values})

    assert total(9, 9, -9) == {(9 * 10 ** (digits - 1),): 1}
    with pytest.raises(ps.JobError, match=f"does not fit in a decimal of {digits} digits"):
        total(*[9] * 8)


def test_a_large_result_of_a_join_comes_in_several_batches(monkeypatch):
    monkeypatch.setattr(column_join, "_RESULT_BYTES", 100)
    columns = {"k": [0] * 5, "v": range(5)}
    pairs = through(lambda s: s.join(s, "k"), columns)
    assert pairs == {(0, left, right): 1 for left in range(5) for right in range(5)}
    sizes = through(lambda s: s.join(s, "k").map_batches(lambda b: {"n": [len(b)]}), columns)
    assert max(sizes) < (25,)


def test_more_text_than_an_array_holds_is_cut_up_or_refused(monkeypatch):
    monkeypatch.setattr(plain_types, "MOST_TEXT_BYTES", 500)
    words = [f"{n:020}" for n in range(100)]
    plain = plain_types.with_plain_types(pa.table({"k": pa.array(words, pa.string_view())}))
    assert (plain["k"].type, plain["k"].to_pylist()) == (pa.string(), words)
    assert max(chunk.get_total_buffer_size() for chunk in plain["k"].chunks) <= 500
    batches = [{"k": chunk} for chunk in plain["k"].chunks]
    for build in (lambda s: s.join(s, "k")), (lambda s: s.group_by("k").aggregate(n="count")):
        with pytest.raises(ps.JobError, match="Use more workers, or smaller epochs"):
            through(build, *batches)
