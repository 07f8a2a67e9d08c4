"""Comparing tables, with floats equal up to their rounding."""

import math

import pytest

from pointstamp import total_order


def bag(table):
    return sorted(sequence(table), key=lambda row: total_order(_coarse(row)))


def sequence(table):
    return [_flat(row) for row in table.to_pylist()]


def assert_same(actual, expected, context=""):
    assert len(actual) == len(expected), (len(actual), len(expected), context)
    for ours, theirs in zip(actual, expected, strict=True):
        if ours != theirs:
            assert ours == [_roughly(value) for value in theirs], (ours, theirs, context)


def _flat(value):
    if isinstance(value, dict):
        return [leaf for part in value.values() for leaf in _flat(part)]
    if isinstance(value, list):
        return [len(value), *(leaf for part in value for leaf in _flat(part))]
    return ["NaN" if isinstance(value, float) and math.isnan(value) else value]


def _coarse(row):
    return [round(value, 5) if isinstance(value, float) else value for value in row]


def _roughly(value):
    return pytest.approx(value, rel=1e-9, abs=1e-9) if isinstance(value, float) else value
