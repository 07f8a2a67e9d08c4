"""SciPy's graph kernels, in one process."""

import harness
import numpy as np
from harness import Context
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

Ints = NDArray[np.int64]


def _edges(ctx: Context) -> Ints:
    return np.loadtxt(ctx.inputs / "edges.csv", dtype=np.int64, delimiter=",", skiprows=1)


def _adjacency(edges: Ints) -> tuple[Ints, csr_array]:
    """The nodes that have an edge, and a matrix of edge counts indexed [dst, src]."""
    degree = np.bincount(edges.ravel())
    src, dst = (np.cumsum(degree > 0) - 1)[edges.T]
    nodes = np.flatnonzero(degree)
    return nodes, csr_array((np.ones(len(edges), np.int64), (dst, src)), (len(nodes),) * 2)


def _labels(edges: Ints) -> tuple[Ints, Ints]:
    nodes, matrix = _adjacency(edges)
    _, component = connected_components(matrix, directed=False)
    _, smallest = np.unique(component, return_index=True)
    return nodes, nodes[smallest][component]


def _write_pairs(ctx: Context, nodes: Ints, values: Ints) -> None:
    ctx.write(f"{n},{v}" for n, v in zip(nodes.tolist(), values.tolist(), strict=True))


def components(ctx: Context) -> None:
    _write_pairs(ctx, *_labels(_edges(ctx)))


def pagerank(ctx: Context) -> None:
    """The integer recurrence of Pathway's library."""
    nodes, matrix = _adjacency(_edges(ctx))
    divisors = 6 * np.maximum(matrix.sum(axis=0), 1)
    ranks = np.full(len(nodes), 6_000)
    for _ in range(harness.PAGERANK_STEPS):
        ranks = 1_000 + matrix @ (5 * ranks // divisors)
    _write_pairs(ctx, nodes, ranks)


if __name__ == "__main__":
    harness.main("scipy", {"components": components, "pagerank": pagerank})
