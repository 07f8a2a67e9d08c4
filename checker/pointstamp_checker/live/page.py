"""What the monitor's page is sent. The page itself is in ``assets``."""

from dataclasses import fields, is_dataclass
from typing import Any

from flask import Response

from pointstamp.monitoring.monitor import Monitor
from pointstamp.monitoring.sample import Callback, EventTimeSample, Holder
from pointstamp.monitoring.wording import describe_callback, describe_holder
from pointstamp_checker.pages.document import page_of
from pointstamp_spec.time import Time


def first_page(monitor: Monitor) -> Response:
    # Laying out a plan needs NetworkX, for which a job that nobody looks at should not wait.
    from pointstamp_checker.pictures.outline import outline_of

    page = page_of(__package__)
    data = {
        "name": monitor.names.flow,
        "outline": outline_of(monitor.plan),
        "sample": worded(monitor.sample),
    }
    policy = {"Content-Security-Policy": page.policy(is_served=True)}
    return Response(page.html(data, is_served=True), headers=policy)


def worded(value: Any) -> Any:
    """A sample as plain data, with times as text, and with the words that the log also uses."""
    if isinstance(value, Time):
        return str(value)
    if isinstance(value, list):
        return [*map(worded, value)]
    if isinstance(value, dict):
        return {key: worded(each) for key, each in value.items()}
    if not is_dataclass(value):
        return value
    plain = {field.name: worded(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, Holder):
        plain["text"] = describe_holder(value)
    if isinstance(value, Callback):
        plain["text"] = describe_callback(value)
    if isinstance(value, EventTimeSample):
        plain["text"] = str(value)
    return plain
