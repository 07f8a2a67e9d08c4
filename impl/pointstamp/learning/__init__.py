"""All-reduce, and logistic regression on it. See :doc:`learning`."""

from pointstamp.learning.logistic import logistic_regression
from pointstamp.learning.reducing import Gather, all_reduce

__all__ = ["Gather", "all_reduce", "logistic_regression"]
