"""Newton's method for the logistic loss with an L2 penalty. There is no dataflow here.

Rows are a matrix whose first column is the label, 0 or 1. What a step needs to know of them is a
sum over rows, as one vector. Inside, the features are centred, because a column with a large mean
and a small spread could otherwise not be told from the intercept.
"""

from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

import pointstamp as ps

Floats: TypeAlias = NDArray[np.float64]


def column_sums(rows: Floats) -> Floats:
    """What `Newton.start` needs: the number of rows, and then the sum of each column."""
    return np.concatenate([[len(rows)], rows.sum(axis=0)])


@dataclass(frozen=True)
class Newton:
    """A state of the search. The first weight is the intercept, and is not penalised."""

    rows: float
    means: Floats
    weights: Floats
    """Those to be tried next."""
    best_weights: Floats
    best_loss: float = np.inf
    has_converged: bool = False

    @classmethod
    def start(cls, sums: Floats) -> Self:
        rows, positives = sums[:2]
        weights = np.zeros(len(sums) - 1)
        weights[0] = np.log(positives / (rows - positives))
        return cls(rows, sums[2:] / rows, weights, weights)

    def measure(self, rows: Floats) -> Floats:
        """The number of these rows, their loss, its gradient, and its Hessian's upper triangle."""
        signs = 2 * rows[:, 0] - 1
        inputs = np.column_stack([np.ones(len(rows)), rows[:, 1:] - self.means])
        margins = signs * (inputs @ self.weights)
        losses = np.logaddexp(0, -margins)
        right, wrong = np.exp(-losses), -np.expm1(-losses)  # The chances of either answer.
        gradient = inputs.T @ (-signs * wrong)
        weighted = inputs * np.sqrt(right * wrong)[:, np.newaxis]
        hessian = (weighted.T @ weighted)[np.triu_indices(len(gradient))]
        return np.concatenate([[len(rows), losses.sum()], gradient, hessian])

    def step(self, measured: Floats, l2: float, tolerance: float) -> Self:
        """The next state, given the sum of `measure` over all the rows."""
        if not np.isfinite(measured).all():
            raise ps.InputError("the features are too large to be squared; scale them down")
        if measured[0] != self.rows:
            raise ps.JobError("the workers round differently, and disagree on when to stop")
        size = len(self.weights)
        penalties = np.concatenate([[0], np.full(size - 1, l2)])
        loss = measured[1] + penalties @ self.weights**2 / 2
        if loss > self.best_loss * (1 + tolerance):
            return replace(self, weights=(self.weights + self.best_weights) / 2)  # It overshot.
        gradient = measured[2 : 2 + size] + penalties * self.weights
        upper = np.zeros((size, size))
        upper[np.triu_indices(size)] = measured[2 + size :]
        change = _solve(upper + np.triu(upper, 1).T + np.diag(penalties), gradient)
        return replace(
            self,
            weights=self.weights - change,
            best_weights=self.weights,
            best_loss=float(loss),
            has_converged=bool(gradient @ change <= tolerance * loss),
        )

    def model(self) -> list[float]:
        """The intercept and the weights, for the features as they were given."""
        return [float(self.weights[0] - self.means @ self.weights[1:]), *self.weights[1:].tolist()]


def _solve(hessian: Floats, gradient: Floats) -> Floats:
    """Scaling makes units irrelevant, and least squares copes with columns that repeat others."""
    scale = 1 / np.sqrt(np.diag(hessian))
    scaled, *_ = np.linalg.lstsq(hessian * np.outer(scale, scale), gradient * scale, rcond=None)
    change: Floats = scaled * scale
    return change
