"""Proofs about the specification's rules, for every size, discharged by Z3.

Read them in this order:

1. `logic`, `values`, `readings` and `lower`: how a rule becomes a relation between two states.
2. `justification`: the idea on which progress tracking rests.
3. `ghosts` and `invariants`: what holds in every reachable state.
4. `progress`: the theorems. `trusted` lists what they take for granted.
5. `kernel`: what it takes for a theorem to count as proved.
"""
