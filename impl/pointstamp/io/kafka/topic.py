"""A topic, and the settings by which to reach it. Those may hold secrets, so nothing shows them."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeAlias

from pointstamp.errors import InputError

Config: TypeAlias = Mapping[str, Any] | str | os.PathLike[str] | None

DEFAULT_TIMEOUT = 30.0

_NAME = re.compile(r"[A-Za-z0-9._-]{1,249}")
_BROKER = re.compile(r"([A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\])(:[0-9]{1,5})?")
_SECRET = re.compile(r"password|passphrase|secret|token$|jaas|key\.pem|ssl_key|oauthbearer\.config")
_OURS = (
    "allow.auto.create.topics",
    "auto.offset.reset",
    "delivery.report.only.error",
    "enable.auto.commit",
    "enable.idempotence",
    "enable.partition.eof",
    "error_cb",
    "isolation.level",
    "logger",
    "metadata.broker.list",
    "on_delivery",
)


class KafkaFailureError(Exception):
    """Kafka refused, or did not answer. Whoever catches this adds the topic's name."""


class Topic:
    def __init__(self, brokers: str, name: str, config: Config, timeout: float) -> None:
        if find_spec("confluent_kafka") is None:
            raise InputError("Kafka needs confluent-kafka: pip install 'pointstamp[kafka]'")
        settings = dict(config) if isinstance(config, Mapping) else read_properties(config)
        brokers = brokers or settings.get("bootstrap.servers", "")
        # Neither is quoted, since a slip may have put part of a password there.
        if not isinstance(brokers, str) or not all(map(_BROKER.fullmatch, brokers.split(","))):
            raise InputError("Kafka's brokers must be given as HOST:PORT, with commas between them")
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise InputError("a Kafka topic's name is 1 to 249 of: letters, digits, . _ and -")
        for setting in _OURS:
            if setting in settings:
                raise InputError(f"the Kafka setting {setting} is pointstamp's own; leave it out")
        check_seconds("timeout", timeout)
        self.name = name
        self.brokers = brokers
        self.timeout = timeout
        self.settings = settings | {"bootstrap.servers": brokers}
        self._secrets: list[str] = []
        for setting, value in settings.items():
            if is_secret(setting):
                self.conceal(value.decode(errors="replace") if type(value) is bytes else str(value))

    def __str__(self) -> str:
        return f"Kafka topic {self.name!r} at {self.brokers}"

    def conceal(self, secret: str) -> None:
        if secret:
            self._secrets = sorted([*self._secrets, secret], key=len, reverse=True)

    def redacted(self, text: str) -> str:
        """The client's words, fit to be shown."""
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return text


def is_secret(setting: str) -> bool:
    return bool(_SECRET.search(setting.lower()))


def read_properties(path: str | os.PathLike[str] | None) -> dict[str, Any]:
    """The settings in a file of ``NAME=VALUE`` lines, with ``#`` for comments."""
    if path is None:
        return {}
    where = f"the Kafka settings in {os.fspath(path)}"
    try:
        text = Path(path).expanduser().read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {where}: {error.strerror}") from None
    except ValueError:
        raise InputError(f"cannot read {where}: save the file as UTF-8") from None
    settings = {}
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        name, equals, value = map(str.strip, line.partition("="))
        if line and not line.startswith("#"):
            if not equals or not re.fullmatch(r"[a-z0-9._]+", name):
                raise InputError(f"cannot read {where}: line {number} is not NAME=VALUE")
            settings[name] = value
    return settings


def check_choice(option: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(f"Kafka's {option} must be one of {', '.join(choices)}; not {value!r}")


def check_seconds(option: str, value: object) -> None:
    if not isinstance(value, int | float) or not 0 < value < math.inf:
        raise InputError(f"Kafka's {option} must be a number of seconds above 0, not {value!r}")
