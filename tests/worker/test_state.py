import copy

from hypothesis import given
from hypothesis import strategies as st

from pointstamp.worker.state import KeyedTable

OPERATIONS = {
    "set": lambda table, key: table.__setitem__(key, [key]),
    "pop": lambda table, key: table.pop(key, None),
    "get and change": lambda table, key: table.get(key, []).append(1),
    "index and change": lambda table, key: key in table and table[key].append(2),
    "setdefault and change": lambda table, key: table.setdefault(key, []).append(3),
    "change all": lambda table, key: [value.append(4) for value in table.values()],
    "popitem": lambda table, key: table and table.popitem(),
    "clear": lambda table, key: table.clear(),
    "fill": lambda table, key: table.update({other: [key] for other in range(10, 30)}),
}
steps = st.tuples(st.sampled_from([*OPERATIONS, "take", "take"]), st.integers(0, 3))


@given(st.lists(steps, max_size=30))
def test_the_changes_rebuild_what_a_dictionary_would_hold_in_its_order(script):
    table, plain, replica = KeyedTable(), {}, {}
    for operation, key in [("fill", 0), *script, ("take", 0)]:
        if operation == "take":
            whole, deleted, written = copy.deepcopy(table.take_changes())
            if whole:
                replica.clear()
            for key in deleted:
                replica.pop(key, None)
            replica.update(written)
            assert list(replica.items()) == list(plain.items())
        else:
            OPERATIONS[operation](table, key)
            OPERATIONS[operation](plain, key)


def test_changes_cost_what_changed():
    table = KeyedTable()
    table.update(dict.fromkeys(range(1000), 0))
    table.take_changes()
    table[7] = 1
    del table[8]
    assert table.take_changes() == (False, [8], {7: 1})
