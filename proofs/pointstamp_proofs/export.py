"""The obligations as SMT-LIB files, for any solver to confirm."""

import re
from collections.abc import Iterable
from pathlib import Path

from pointstamp_proofs.kernel import Theorem, smtlib


def export(theorems: Iterable[Theorem], folder: Path) -> list[Path]:
    """One file for each obligation. Its answer is ``unsat`` exactly if the obligation holds."""
    obligations = dict.fromkeys(each for theorem in theorems for each in theorem.obligations)
    paths = []
    for number, obligation in enumerate(obligations, 1):
        name = re.sub(r"[^\w-]+", ".", obligation.name)
        paths.append(folder / f"{number:04}.{name}.smt2")
        paths[-1].write_text(f"; {obligation.name}\n{smtlib.counterexample(obligation)}")
    return paths
