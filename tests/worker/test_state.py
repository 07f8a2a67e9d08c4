import copy

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

import pointstamp as ps
from pointstamp.keys import key_group
from pointstamp.worker.state import StateStore

OPERATIONS = {
    "set": lambda table, key: table.__setitem__(key, [key]),
    "pop": lambda table, key: table.pop(key, None),
    "get and change": lambda table, key: table.get(key, []).append(1),
    "index and change": lambda table, key: key in table and table[key].append(2),
    "setdefault and change": lambda table, key: table.setdefault(key, []).append(3),
    "change all": lambda table, key: [value.append(4) for value in table.values()],
    "popitem": lambda table, key: table and table.popitem(),
    "clear": lambda table, key: table.clear(),
}
steps = st.tuples(
    st.sampled_from([*OPERATIONS, "discard", "take", "take"]),
    st.sampled_from([None, ps.Time(0)]),
    st.integers(0, 3),
)


@given(st.lists(steps, max_size=30))
def test_the_changes_rebuild_what_a_dictionary_would_hold(script):
    store, plain, replica = StateStore(), {}, {}
    for operation, time, key in [*script, ("take", None, 0)]:
        if operation == "take":
            changes = copy.deepcopy(store.take_changes())
            for discarded in changes.discarded:
                del replica[discarded]
            for (time, _), groups in changes.keyed.items():
                table = replica.setdefault(time, {})
                for group, (written, deleted) in groups.items():
                    assert {key_group(key) for key in [*written, *deleted]} == {group}
                    table.update(written)
                    for key in deleted:
                        table.pop(key, None)
            assert replica == plain
        elif operation == "discard":
            store.discard(ps.Time(0))
            plain.pop(ps.Time(0), None)
        else:
            OPERATIONS[operation](store.keyed("t", time), key)
            OPERATIONS[operation](plain.setdefault(time, {}), key)


def test_changes_cost_what_changed():
    store = StateStore()
    store.keyed("t", None).update(dict.fromkeys(range(1000), 0))
    store.take_changes()
    store.keyed("t", None)[7] = 1
    assert store.take_changes().keyed == {(None, "t"): {key_group(7): ({7: 1}, [])}}


def test_columns_are_divided_by_key_group():
    table = StateStore().columns("t", ["k"], None)
    table.append(pa.record_batch({"k": ["a", "b", "a"], "v": [1, 2, 3]}))
    first = table.take_changes()
    assert {group: rows["v"].to_pylist() for group, rows in first.appended.items()} == {
        key_group("a"): [1, 3],
        key_group("b"): [2],
    }
    assert table.take_changes() == (False, {})
    table.clear()
    assert table.take_changes() == (True, {})
