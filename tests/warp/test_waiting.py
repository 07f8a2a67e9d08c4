"""Waiting for a query that was submitted."""

import threading

from pointstamp.warp import Query
from tests.interrupting import assert_is_interrupted


def test_ctrl_c_ends_the_wait_for_a_result():
    released = threading.Event()
    query = Query(released.wait, released.set)
    assert_is_interrupted(query.result, query.cancel)
    query.cancel()
