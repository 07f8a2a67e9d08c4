"""Windows on Arrow columns.

Rows become *cells*: a key, the times that the cell spans, and the parts of each aggregate. Cells
that will always be in the same windows are merged, before the exchange and after it. Sorted by key
and time, a window's cells are a range, and kernels aggregate all the ranges at once.
"""
