"""From a URL to the source or sink for its topic. It may hold a password, so is never quoted."""

import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar
from urllib.parse import unquote

from pointstamp.errors import InputError
from pointstamp.io.kafka.sink import KafkaSink
from pointstamp.io.kafka.source import KafkaSource
from pointstamp.io.kafka.topic import is_secret, read_properties

End = TypeVar("End", KafkaSource, KafkaSink)
Converters = Mapping[str, Callable[[str], Any]]

_ENCODE = "in a value, write & as %26 and % as %25"
# The client's other settings have a dot in their names.
_PLAIN_SETTINGS = ("acks", "debug", "log_level", "partitioner", "retries")


def _truth(text: str) -> bool:
    return ["false", "true"].index(text.lower()) == 1


def _places(text: str) -> list[tuple[int, int]]:
    pairs = (place.split(":") for place in text.split(","))
    return [(int(partition), int(offset)) for partition, offset in pairs]


_FORMS = {float: "a number", _truth: "true or false", _places: "like PARTITION:OFFSET,0:17"}
_SHARED: Converters = {"format": str, "key_format": str, "fields": str, "timeout": float}
_OF_SOURCE: Converters = {
    **_SHARED,
    "start": str,
    "bounded": _truth,
    "epoch_seconds": float,
    "skip": _places,
    "skip_lost": _truth,
}
_OF_SINK: Converters = {**_SHARED, "key": str, "if_unsure": str}


def kafka_source_for(url: str) -> KafkaSource:
    return _build(KafkaSource, "input", _OF_SOURCE, url)


def kafka_sink_for(url: str) -> KafkaSink:
    return _build(KafkaSink, "output", _OF_SINK, url)


def _build(kind: type[End], role: str, converters: Converters, url: str) -> End:
    place, _, query = url.partition("://")[2].partition("?")
    if "@" in place:
        raise InputError(
            "a Kafka URL has no user or password before its brokers; give the settings "
            "sasl.username and sasl.password, best in a file named by config=FILE"
        )
    brokers, _, topic = place.partition("/")
    if not topic:
        raise InputError("the URL names no topic; write it as kafka://HOST:PORT/TOPIC")
    options = _options(query)
    doubtful = _after_a_secret(list(options))
    settings = read_properties(options.pop("config", None))
    arguments = {}
    for name, text in options.items():
        if name in converters:
            arguments[name] = _converted(name, text, converters[name])
        elif "." in name or name in _PLAIN_SETTINGS:
            settings[name] = text
        else:
            shown = f"that follows its secret; {_ENCODE}" if name in doubtful else repr(name)
            known = ", ".join([*converters, "config"])
            raise InputError(
                f"a Kafka {role} has no option {shown}. It has {known}, and the client's settings"
            )
    end = kind(brokers, topic, config=settings, **arguments)
    for name in doubtful:
        end._topic.conceal(f'"{name}"')  # As the client quotes a setting that it does not know.
    return end


def _options(query: str) -> dict[str, str]:
    options = {}
    for number, option in enumerate(filter(None, query.split("&")), start=1):
        name, equals, value = option.partition("=")
        where = f"option {number} of the Kafka URL"
        if not equals or not re.fullmatch(r"[\w.]+", name, re.ASCII):
            raise InputError(f"{where} is not NAME=VALUE; {_ENCODE}")
        if name in options:
            raise InputError(f"{where} repeats an earlier one")
        try:
            options[name] = unquote(value, errors="strict")
            options[name].encode()
        except UnicodeError:
            raise InputError(f"{where} is not UTF-8; {_ENCODE}") from None
        if "\0" in options[name]:
            raise InputError(f"{where} holds a NUL character")
    return options


def _after_a_secret(names: list[str]) -> list[str]:
    """These may be the rest of a password that has an & in it."""
    first = next((index for index, name in enumerate(names) if is_secret(name)), len(names))
    return names[first + 1 :]


def _converted(name: str, text: str, convert: Callable[[str], Any]) -> Any:
    try:
        return convert(text)
    except ValueError:
        raise InputError(f"Kafka's {name} must be {_FORMS[convert]}, not {text!r}") from None
