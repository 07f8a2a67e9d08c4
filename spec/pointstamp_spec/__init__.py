"""The specification of timely dataflow.

Read it in this order:

1. `time`, `antichain` and `summary`: logical times, and what a path does to them.
2. `graph`, `plan` and `program`: what is executed.
3. `vertex` and `actions`: what users' code sees, and the steps that a worker can take.
4. `could_result_in` and `occurrences`: the order on pointstamps, and frontiers.
5. `rules`: when a step may be taken, and what it changes.
6. `recovery`: the rules that add checkpoints and crashes.
7. `properties`: what every run must satisfy.

`rulebook` lists the other sets of rules, each of which can be read alone.
"""
