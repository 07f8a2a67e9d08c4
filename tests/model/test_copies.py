import copy
import threading
from collections import defaultdict

import pyarrow
import pytest

from pointstamp_model import CopyError
from pointstamp_model.copies import Copier
from pointstamp_model.fingerprint import fingerprint
from pointstamp_model.frozen import Frozen
from tests.model.test_fingerprint import Plain, Slotted, assorted


class Numbering:
    def __init__(self):
        self.numbers = defaultdict(self.next_number)

    def next_number(self):
        return len(self.numbers)


def test_a_copy_is_what_deepcopy_would_make():
    ring = ([],)
    ring[0].append(ring)
    shared = [1]
    for value in [*assorted(1), ring, {(Slotted, 1): Plain(shared), 2: Slotted(shared)}]:
        assert fingerprint(Copier().copy(value, {})) == fingerprint(copy.deepcopy(value))


def test_a_default_factory_belongs_to_the_copy():
    copied = Copier().copy(Numbering(), {})
    assert [copied.numbers[key] for key in "aba"] == [0, 1, 0]


@pytest.mark.parametrize("make", [threading.Lock, pyarrow.BufferOutputStream])
def test_what_changes_and_cannot_be_copied_is_refused(make):
    with pytest.raises(CopyError, match="cannot be deep-copied"):
        Frozen(Plain(make()))
