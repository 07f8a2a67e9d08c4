"""Exhaustive search: every schedule within stated bounds, in the runtime and the model.

A state of the `space` is a row of digests: one for each cell of the model, each worker, each
progress channel, the supervisor and each monitor. The things themselves are kept on a `shelf`. Far
fewer of them differ than rows do, so each takes each of its steps once, on a copy, and the result
is remembered. The `walk` visits the rows, `postponing` spares it some, and `helpers` join in.
"""
