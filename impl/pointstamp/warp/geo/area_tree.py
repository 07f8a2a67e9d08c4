"""Area trees: like quad trees, but each node has 8 by 8 cells, and is two 64-bit masks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from pointstamp.warp.geo.mercator import LEVELS, SIDE, Integers, latitude_at, longitude_at

_ALL = 2**64 - 1
_COLUMNS, _ROWS = np.arange(64) % 8, np.arange(64) // 8
_MARGIN = 1e-9
"""In degrees. Cells are taken to be this much larger, so that rounding never loses a place."""


@dataclass(frozen=True)
class AreaTree:
    """Each cell is inside the area, outside it, or on its edge, where a child may know more.

    So a tree bounds its area from both sides, and its complement and differences do too.
    """

    inside: int = 0
    touched: int = 0
    """The cells that are not outside."""
    children: Mapping[int, "AreaTree"] = field(default_factory=dict)

    @staticmethod
    def of(shape: BaseGeometry, max_nodes: int = 64, max_level: int = LEVELS) -> "AreaTree":
        """The tree of a shape in degrees, refined level by level while it has so few nodes."""
        shapely.prepare(shape)
        masks: dict[tuple[int, ...], tuple[int, int]] = {}
        paths: list[tuple[int, ...]] = [()]
        for _ in range(max_level):
            if not paths or (masks and len(masks) + len(paths) > max_nodes):
                break
            masks |= dict(zip(paths, _classify(shape, paths), strict=True))
            paths = [
                (*path, cell) for path in paths for cell in _cells(masks[path][1] ^ masks[path][0])
            ]
        return _assemble(masks, ())

    def __invert__(self) -> "AreaTree":
        children = {cell: ~child for cell, child in self.children.items()}
        return AreaTree(_ALL ^ self.touched, _ALL ^ self.inside, children)

    def __and__(self, other: "AreaTree") -> "AreaTree":
        inside, touched = self.inside & other.inside, self.touched & other.touched
        children = {}
        for cell in sorted({*self.children, *other.children}):
            if touched >> cell & 1:
                child = self._child(cell) & other._child(cell)
                if child.touched:
                    children[cell] = child
                else:
                    touched ^= 1 << cell
        return AreaTree(inside, touched, children)

    def __or__(self, other: "AreaTree") -> "AreaTree":
        return ~(~self & ~other)

    def __sub__(self, other: "AreaTree") -> "AreaTree":
        return self & ~other

    def ranges(self) -> tuple[Integers, Integers, NDArray[np.bool_]]:
        """The touched cells that have no child, as half-open ranges of keys, in order.

        Gives their starts, their ends, and which are inside.
        """
        nodes, first_keys, cell_sizes = zip(*self._nodes(0, 64 ** (LEVELS - 1)), strict=True)
        leaves = [node.touched ^ sum(1 << cell for cell in node.children) for node in nodes]
        owners, cells = np.nonzero(_flags(leaves))
        sizes = np.array(cell_sizes)[owners]
        starts = np.array(first_keys)[owners] + cells * sizes
        is_inside = _flags([node.inside for node in nodes])[owners, cells]
        order = np.argsort(starts)
        return starts[order], (starts + sizes)[order], is_inside[order]

    def _nodes(self, first_key: int, cell_size: int) -> Iterator[tuple["AreaTree", int, int]]:
        yield self, first_key, cell_size
        for cell, child in self.children.items():
            yield from child._nodes(first_key + cell * cell_size, cell_size // 64)

    def _child(self, cell: int) -> "AreaTree":
        if cell in self.children:
            return self.children[cell]
        return AreaTree(_ALL * (self.inside >> cell & 1), _ALL * (self.touched >> cell & 1))


def _cells(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def _classify(shape: BaseGeometry, paths: list[tuple[int, ...]]) -> Iterator[tuple[int, int]]:
    """For some nodes of one level: which cells are inside the shape, and which touch it."""
    cells = np.array(paths, np.int64)
    weights = 8 ** np.arange(cells.shape[1], 0, -1)
    x, y = (cells % 8) @ weights, (cells // 8) @ weights
    side = SIDE // 8 ** (cells.shape[1] + 1)
    west, south = (x[:, None] + _COLUMNS) * side, (y[:, None] + _ROWS) * side
    edges = np.array(
        [
            longitude_at(west) - _MARGIN,
            latitude_at(south) - _MARGIN,
            longitude_at(west + side) + _MARGIN,
            latitude_at(south + side) + _MARGIN,
        ]
    )
    # Making a box costs more than testing it, so those outside the shape's bounds are spared.
    bounds = np.reshape(shape.bounds, (4, 1, 1))
    is_near = ((edges[:2] <= bounds[2:]) & (edges[2:] >= bounds[:2])).all(axis=0)
    boxes = shapely.box(*edges[:, is_near])
    inside, touched = np.zeros(west.shape, bool), np.zeros(west.shape, bool)
    inside[is_near] = shapely.covers(shape, boxes)
    touched[is_near] = shapely.intersects(shape, boxes)
    return zip(_masks(inside), _masks(touched), strict=True)


def _masks(flags: NDArray[np.bool_]) -> list[int]:
    masks: list[int] = np.packbits(flags, bitorder="little").view("<u8").tolist()
    return masks


def _flags(masks: list[int]) -> NDArray[np.bool_]:
    """A row of 64 for each mask."""
    octets = np.array(masks, "<u8").view(np.uint8)
    return np.unpackbits(octets, bitorder="little").reshape(-1, 64).astype(bool)


def _assemble(masks: Mapping[tuple[int, ...], tuple[int, int]], path: tuple[int, ...]) -> AreaTree:
    inside, touched = masks[path]
    refined = [cell for cell in _cells(touched ^ inside) if (*path, cell) in masks]
    return AreaTree(inside, touched, {cell: _assemble(masks, (*path, cell)) for cell in refined})
