import sys

import pytest

import pointstamp as ps
from tests.kafka.jobs import copy_flow


def test_without_the_extra_the_error_is_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "confluent_kafka", None)
    with pytest.raises(ps.InputError, match=r"pip install 'pointstamp\[kafka\]'"):
        ps.run(copy_flow(), {"in": "kafka://127.0.0.1:1/events"})
