import numpy as np
import pytest

from pointstamp.graph.arrays import distinct_pairs

RANGES = [(5, 5), (-3, 9), (0, 2**31 - 1), (-(2**31), 2**31 - 1), (0, 2**63 - 1), (-(2**63), 0)]


@pytest.mark.parametrize("lefts", RANGES, ids=str)
@pytest.mark.parametrize("rights", RANGES, ids=str)
def test_distinct_pairs_whether_or_not_a_pair_fits_in_one_number(lefts, rights):
    pairs = [(left, right) for left in lefts for right in rights] * 2
    left, right = distinct_pairs(*np.array(pairs, np.int64).T)
    assert sorted(zip(left.tolist(), right.tolist(), strict=True)) == sorted(set(pairs))
