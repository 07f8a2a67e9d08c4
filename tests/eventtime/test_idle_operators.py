"""A merge passes an idle stream, so an operator is idle only once it has nothing left to send."""

import pytest

import pointstamp as ps
from tests.eventtime.helpers import every_cut, everything
from tests.eventtime.windows.helpers import keyed_as
from tests.simulation import simulate

COLUMNS = {"key": str, "at": int}
KINDS = [ps.Tumbling(10), ps.Sliding(10, 5), ps.Session(5), ps.Count(3), ps.Count(3, 4)]


class Echo(ps.Computation):
    def on_record(self, record):
        self.produce(record.value)


class Reminder(ps.Computation):
    def on_record(self, record):
        self.set_timer("later", record.timestamp + 5)

    def on_timer(self, timer):
        self.produce(timer.timestamp)


class Remembers(ps.Computation):
    expire_after = 1000

    def on_record(self, record):
        self.state = record.value


def windows(form, kind):
    def apply(events):
        windowed = keyed_as(form, events).window(kind)
        return windowed.aggregate(n="count") if form == "columns" else windowed.count()

    return apply


def joined(how):
    def apply(events):
        nothing = events.filter(lambda row: False).key_by("key")
        if how == "table":
            return events.key_by("key").join_table(nothing, how="left")
        return events.key_by("key").interval_join(nothing, 0, 5, how=how)

    return apply


def computed(computation):
    return lambda events: events.key_by("key").compute(computation)


WINDOWS = {
    f"{form} {kind}": windows(form, kind)
    for form in ("rows", "folded columns", "columns")
    for kind in KINDS
}
BUSY = WINDOWS | {
    "waiting records": computed(Echo),
    "timers": computed(Reminder),
    "unmatched rows": joined("left"),
    "table": joined("table"),
}


def run(operator, first_epoch, **options):
    """What the operator gives, what of it the merge lets by, and the merge's watermarks."""
    flow = ps.Dataflow()
    results = operator(flow.events("quiet", COLUMNS, time="at", **options))
    results.output("alone")
    merged = results.map(repr).concat(flow.events("brisk", time=int).filter(lambda at: False))
    merged.output("merged")
    merged.watermarks().output("watermarks")
    inputs = {"quiet": [first_epoch, [], [], []], "brisk": [[500], [600], [700], []]}
    result = simulate(flow, inputs, workers=2, seed=1)
    return [everything(result[name]) for name in ("alone", "merged", "watermarks")]


@pytest.mark.parametrize(
    ("mark", "allowance"), [(ps.Idle(), 0), (ps.Ended(), 3)], ids=["idle", "ended"]
)
@pytest.mark.parametrize("name", BUSY)
def test_a_merge_waits_for_pending_work(name, mark, allowance):
    delay = 0 if name == "timers" else 5
    records = [("a", 1), ("a", 2), mark]
    alone, merged, watermarks = run(BUSY[name], records, delay=delay, allowance=allowance)
    assert alone
    assert len(merged) == len(alone)
    assert max(watermarks) <= 2


@pytest.mark.parametrize("name", ["timers", "unmatched rows", f"columns {KINDS[0]}"])
def test_results_do_not_depend_on_where_epochs_end_around_a_partitions_end(name):
    def merged(epochs):
        flow = ps.Dataflow()
        results = BUSY[name](flow.events("quiet", COLUMNS, time="at"))
        results.map(repr).concat(flow.events("brisk", time=int)).records().output("merged")
        result = simulate(flow, {"quiet": epochs, "brisk": [[500], [600], [700], [800]]})
        return sorted(everything(result["merged"]), key=repr)

    first, *others = map(merged, every_cut([("a", 1), ("a", 2), ps.Ended()]))
    assert len(first) > 4
    assert all(each == first for each in others)


@pytest.mark.parametrize("name", WINDOWS)
def test_a_window_that_has_taken_its_records_is_still_pending(name):
    alone, merged, _ = run(WINDOWS[name], [("a", 1), ps.Watermark(3), ps.Idle()], allowance=3)
    assert len(merged) == len(alone) > 0


@pytest.mark.parametrize(
    "name", [*(name for name in WINDOWS if "Count" not in name), "expiry", "inner join"]
)
def test_state_that_is_only_kept_holds_no_merge_back(name):
    operator = {**WINDOWS, "expiry": computed(Remembers), "inner join": joined("inner")}[name]
    *_, watermarks = run(operator, [("a", 1), ps.Watermark(20), ps.Idle()], allowance=100)
    assert watermarks == [500, 600, 700]


@pytest.mark.parametrize("form", ["rows", "columns"])
def test_nor_does_the_count_towards_a_next_window(form):
    records = [("a", 1), ("a", 2), ps.Watermark(3), ps.Idle()]
    assert run(windows(form, ps.Count(2, 5)), records)[2] == [500, 600, 700]
