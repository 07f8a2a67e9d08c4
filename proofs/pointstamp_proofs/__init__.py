"""Proofs about the specification's rules, for every size, discharged by Z3.

Read them in this order:

1. `logic` and `lower`: how a rule's terms become formulas.
2. `kernel`: what it takes for a theorem to count as proved.
3. `order`: that could-result-in is a partial order.
4. `dataflow`: progress tracking, and recovery.
5. `propagation`, `accumulation`, `fencing`, `delivery` and `watermarks`: the other rule sets.

`theorems` lists them all. `export` writes their obligations for other solvers, and `evaluation`
reads their formulas on the model's values.
"""
