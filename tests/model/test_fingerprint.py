import copy
import threading
from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations

import numpy
import pyarrow
from hypothesis import given
from hypothesis import strategies as st

from pointstamp_model.fingerprint import fingerprint
from pointstamp_model.frozen import Frozen
from tests.spec.plans import seeded

values = st.recursive(
    st.sampled_from([None, False, True, 0, 1, 0.0, -0.0, 1.0, float("nan"), "", "1", b"1"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.tuples(inner)
        | st.dictionaries(st.sampled_from("ab"), inner)
    ),
    max_leaves=4,
)


@dataclass
class Plain:
    field: object


@dataclass(slots=True)
class Slotted:
    field: object


def assorted(n):
    return [
        {n},
        frozenset([n]),
        deque([n]),
        Counter(a=n),
        defaultdict(list, a=n),
        Decimal(n),
        bytearray([n]),
        Plain(n),
        Slotted(n),
        numpy.array([n]),
        numpy.array([n], dtype="float32"),
        pyarrow.record_batch({"a": [n]}),
        pyarrow.record_batch({"b": [n]}),
    ]


@seeded
@given(st.lists(values, min_size=2, max_size=8))
def test_plain_values_have_one_fingerprint_exactly_when_they_print_alike(examples):
    for one, other in combinations([*examples, copy.deepcopy(examples[0])], 2):
        assert (fingerprint(one) == fingerprint(other)) == (repr(one) == repr(other))


def test_objects_are_told_apart_by_type_and_contents():
    prints = [fingerprint(value) for value in assorted(1) + assorted(2)]
    assert len(set(prints)) == len(prints)
    assert prints == [fingerprint(value) for value in assorted(1) + assorted(2)]


def test_the_order_of_a_dictionary_or_a_set_counts():
    assert fingerprint({"a": 1, "b": 2}) != fingerprint({"b": 2, "a": 1})
    one, other = (set(members) for members in ([0, 8], [8, 0]))
    assert list(one) != list(other)
    assert fingerprint(one) != fingerprint(other)


def test_sharing_counts_only_where_a_change_would_show_it():
    for make in (
        lambda: tuple(range(2)),
        lambda: Decimal(1),
        lambda: pyarrow.record_batch({"a": [1]}),
    ):
        shared = make()
        assert fingerprint([shared, shared]) == fingerprint([make(), make()])
    for make in (lambda: [1], lambda: Plain(1), lambda: {1}):
        shared = make()
        assert fingerprint([shared, shared]) != fingerprint([make(), make()])


def test_what_cannot_be_looked_into_has_its_identity():
    lock, another = threading.Lock(), threading.Lock()
    assert fingerprint([lock]) == fingerprint([lock]) != fingerprint([another])


def test_a_value_may_contain_itself():
    ring = Plain(None)
    ring.field = [ring]
    assert fingerprint(ring) == fingerprint(copy.deepcopy(ring)) != fingerprint(Plain([None]))


def test_changing_a_thawed_copy_changes_nothing_else():
    frozen = Frozen(Plain([1]))
    frozen.thaw().field.append(2)
    assert frozen.thaw() == Plain([1])
    assert {frozen} == {Frozen(Plain([1]))}


def test_a_bare_object_keeps_its_identity_however_deep():
    sentinel, another = object(), object()
    original = {sentinel: deque([(sentinel, [])])}
    thawed = Frozen(original).thaw()
    assert thawed[sentinel][0][0] is sentinel
    assert thawed[sentinel][0][1] is not original[sentinel][0][1]
    assert Frozen(sentinel).thaw() is sentinel
    assert Frozen([sentinel]) == Frozen([sentinel]) != Frozen([another])
