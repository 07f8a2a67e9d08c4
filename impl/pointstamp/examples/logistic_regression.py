"""Fit a logistic regression to each epoch's rows, by Newton's method over all-reduce."""

from typing import Literal

import pointstamp as ps
from pointstamp.learning import logistic_regression


def build(
    label: str = "label",
    features: str | None = None,
    positive: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    l2: float = 1.0,
    tolerance: float = 1e-12,
    max_rounds: int | None = 100,
) -> ps.Dataflow:
    """`features` lists columns with commas between. By default it is all but the label."""
    names = None if features is None else [name.strip() for name in features.split(",")]
    points = [(0.5, "0" if positive is None else f"not {positive}"), (1.0, positive or "1")]
    sample = [[dict.fromkeys(names or ["x"], x) | {label: answer} for x, answer in points]]

    flow = ps.Dataflow()
    weights = logistic_regression(
        flow.input("rows", sample=sample),
        label,
        features=names,
        positive=positive,
        decimal=decimal,
        l2=l2,
        tolerance=tolerance,
        max_rounds=max_rounds,
        name="newton",
    )
    weights.output("weights", columns=["feature", "weight"])
    return flow
