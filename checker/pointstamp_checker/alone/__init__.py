"""The model alone, under rules that no runtime follows.

A `subject` is a flow or a protocol's instance under some rules. It judges each of its own steps by
the `claims` of the theorems. `searching` looks for a run that makes one false, `files` stores that
run, and `replaying` takes it again. `checking` makes a report of all this.
"""
