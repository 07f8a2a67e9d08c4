"""Linear filters: finding that a work function is one, and running it as matrix products."""

from typing import Any, Self

import numpy as np

from pointstamp.river.streamit.lanes import Block
from pointstamp.river.streamit.tapes import Rates

MOST_WEIGHTS = 1 << 16

_TILE_PRODUCTS = 1 << 17
"""BLAS starts threads for a larger product, which would only contend with the other workers."""
_ROW_ITEMS = 32
"""About how many items a row of a product takes. Fewer starve BLAS, and more multiply zeros."""


class Combination:
    """Stands for any weighted sum of a window's items.

    A work function is run on these. Whatever is not linear, or looks at a value, is a `TypeError`.
    """

    def __add__(self, other: Any) -> Self:
        if not is_linear(other):
            raise TypeError
        return self

    def __mul__(self, other: Any) -> Self:
        if isinstance(other, Combination):
            raise TypeError
        return self

    def __neg__(self) -> Self:
        return self

    def __bool__(self) -> bool:
        raise TypeError

    def __eq__(self, other: object) -> bool:
        raise TypeError

    __radd__ = __sub__ = __rsub__ = __add__
    __rmul__ = __truediv__ = __mul__


def is_linear(value: Any) -> bool:
    return isinstance(value, Combination) or value == 0


class MatrixProduct:
    """Firings in groups, so that the input, cut in rows, is a matrix without being copied.

    A group's window reaches into the next rows, so its matrix is cut in one slab for each row.

    >>> difference = MatrixProduct(np.array([[-1.0], [1.0]]), Rates(pop=1, push=1, peek=2))
    >>> difference(np.array([1.0, 4.0, 9.0])).tolist()
    [3.0, 5.0]
    """

    def __init__(self, weights: Block, rates: Rates) -> None:
        """`weights` has a row for each item of the window, and a column for each push."""
        self._rates = rates
        self._group = max(1, _ROW_ITEMS // max(rates.pop, rates.push // 4))
        self._width = self._group * rates.pop
        self._reach = self._width + rates.peek - rates.pop
        matrix = np.zeros((self._reach, self._group * rates.push))
        for firing in range(self._group):
            row, column = firing * rates.pop, firing * rates.push
            matrix[row : row + rates.peek, column : column + rates.push] = weights
        self._slabs = [
            matrix[row : row + self._width] for row in range(0, self._reach, self._width)
        ]
        self._tile = max(1, _TILE_PRODUCTS // self._slabs[0].size)

    def __call__(self, items: Block) -> Block | None:
        """None if there is an infinity or a NaN, which would reach firings that never read it."""
        firings = self._rates.firings(len(items))
        tiles = -(-firings // (self._group * self._tile))
        groups = tiles * self._tile
        padded = np.zeros((groups + len(self._slabs) - 1) * self._width)
        padded[: len(items)] = items[: len(padded)]
        rows = padded.reshape(-1, self._width)

        def times(later: int, slab: Block) -> Block:
            tiled = rows[later : later + groups].reshape(tiles, self._tile, self._width)
            return tiled[:, :, : len(slab)] @ slab

        with np.errstate(all="ignore"):
            output = times(0, self._slabs[0])
            for later, slab in enumerate(self._slabs[1:], start=1):
                output += times(later, slab)
        output = output.reshape(-1)[: firings * self._rates.push]
        return output if np.isfinite(output).all() else None
