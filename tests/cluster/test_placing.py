from types import SimpleNamespace

import ray

from pointstamp.nodes.on_ray import RayManager
from pointstamp.nodes.options import ClusterOptions


def test_a_node_that_dies_as_the_workers_are_placed_is_not_used(monkeypatch):
    nodes = [
        {"NodeID": name, "Alive": name != "dead", "NodeManagerAddress": "", "Resources": {"CPU": 2}}
        for name in ("one", "two", "dead")
    ]
    tables = ({"bundles_to_node_id": {0: "one", 1: other}} for other in ("dead", "", "two"))
    group = SimpleNamespace(wait=lambda seconds: True)
    monkeypatch.setattr(ray, "nodes", lambda: nodes)
    monkeypatch.setattr(ray.util, "placement_group", lambda *_, **__: group)
    monkeypatch.setattr(ray.util, "placement_group_table", lambda group: next(tables))
    assert RayManager(ClusterOptions("auto")).reserve(2, [], 60) == ["one", "two"]
