"""The functions of `aggregate`. Each skips missing values.

The core's `group_by` has Arrow's, whose states follow a column's type from batch to batch. Here
types are fixed, but keys and values may be nested, and any engine must be able to merge the states.
"""

from pointstamp.warp.processors.aggregates import extremes, lists, sums
from pointstamp.warp.processors.aggregates.function import Function

AGGREGATES: dict[str, Function] = {
    "count": sums.Count(),
    "sum": sums.Sum(),
    "avg": sums.Average(),
    "min": extremes.Extreme(is_greatest=False),
    "max": extremes.Extreme(is_greatest=True),
    "stddev": sums.StandardDeviation(),
    "variance": sums.Variance(),
    "median": lists.Median(),
    "any": extremes.Quantifier(is_greatest=True),
    "all": extremes.Quantifier(is_greatest=False),
    "count_distinct": lists.CountDistinct(),
    "approx_count_distinct": lists.EstimateDistinct(),
    "array_agg": lists.Collect(),
}
