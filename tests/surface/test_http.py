"""The routes of the monitor and the explorer, the monitor's JSON, and its Prometheus metrics."""

import dataclasses
import typing
from types import NoneType, SimpleNamespace, UnionType

from pointstamp import Time
from pointstamp.monitoring.sample import Sample
from pointstamp_checker.explorer.page import routes as explorer
from pointstamp_checker.live import routes as monitor
from pointstamp_checker.live.metrics import JobCollector
from tests.surface.pins import assert_pinned


def full(kind):
    """A value of this type in which nothing is empty or missing."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if dataclasses.is_dataclass(kind):
        return kind(**{name: full(each) for name, each in typing.get_type_hints(kind).items()})
    if origin in (UnionType, typing.Union):
        return full(next(each for each in arguments if each is not NoneType))
    if origin is typing.Literal:
        return arguments[0]
    if origin is list:
        return [full(arguments[0])]
    if origin is dict:
        return {"NAME": full(arguments[1])}
    return Time(0) if kind is Time else kind()


def paths(value, path):
    if isinstance(value, dict):
        for key, each in value.items():
            yield from paths(each, f"{path}.{key}")
    elif isinstance(value, list):
        yield from paths(value[0], f"{path}[]")
    else:
        yield path


def routes(server, application):
    for rule in sorted(application.url_map.iter_rules(), key=str):
        yield f"{server}: {' '.join(sorted(rule.methods - {'HEAD', 'OPTIONS'}))} {rule}"


MONITOR = SimpleNamespace(sample=full(Sample))


def test_routes():
    monitors = routes("monitor", monitor.application(MONITOR))
    assert_pinned("routes.txt", [*monitors, *routes("explorer", explorer.application(None, None))])


def test_the_fields_of_a_sample():
    answer = monitor.application(MONITOR).test_client().get("/sample")
    as_json = dataclasses.asdict(MONITOR.sample)
    assert answer.json.keys() == as_json.keys()
    assert_pinned("sample.txt", sorted(paths(as_json, "sample")))


def test_metrics():
    lines = {
        f"{sample.name}{{{','.join(sample.labels)}}} {metric.type}"
        for metric in JobCollector(MONITOR).collect()
        for sample in metric.samples
    }
    assert_pinned("metrics.txt", sorted(lines))
