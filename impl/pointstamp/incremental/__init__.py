"""Incremental collections: differential dataflow, built on the public API alone.

To read it, begin with `changes` and `rounds`, then `join`, `reduce` and `iterate`. `trace` is the
index behind them, and `collection` wires them into a flow.
"""

from pointstamp.incremental.collection import Collection
from pointstamp.incremental.groups import Groups

__all__ = ["Collection", "Groups"]
