"""Tensors and models."""

from pointstamp.warp.wfl.signatures import Function

FUNCTIONS: list[Function] = []
