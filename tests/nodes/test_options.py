import pytest

import pointstamp as ps
from pointstamp.nodes.options import ClusterOptions


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"tls": True}, "--tls needs --ray"),
        ({"node_timeout": 0}, "--node-timeout needs --ray"),
        ({"ray": "ray://head:10001"}, "start it with `ray job submit`"),
        ({"ray": "http://head:8265"}, "start it with `ray job submit`"),
        ({"ray": "head"}, "HOST:PORT, or auto, not 'head'"),
        ({"ray": "head:65536"}, "HOST:PORT"),
        ({"ray": ""}, "HOST:PORT"),
        ({"ray": True}, "HOST:PORT"),
        ({"ray": "auto", "placement": "near"}, "spread or pack"),
        ({"ray": "auto", "node_timeout": 0.1}, "0.5 or more seconds"),
        ({"ray": "auto", "ray_wait": float("nan")}, "1 or more seconds"),
    ],
)
def test_a_bad_option_is_refused_with_its_cause(options, cause):
    with pytest.raises(ps.InputError, match=cause):
        ps.run("wordcount", {"lines": [["a"]]}, **options)


def test_a_head_is_a_name_or_an_address_with_a_port():
    heads = [ClusterOptions(text).head for text in ("head-0.svc:6379", "[::1]:1", "auto")]
    assert heads == [("head-0.svc", 6379), ("::1", 1), None]
