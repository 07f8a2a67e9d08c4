"""Directives that show the proofs. A theorem's status comes from running Z3 during the build."""

import z3
from docutils import nodes
from generated import GeneratingDirective, box, code, line, table
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.util.typing import ExtensionMetadata

import pointstamp_proofs
import pointstamp_spec
from pointstamp_proofs.invariants import INVARIANTS
from pointstamp_proofs.kernel import Result, Status, prove
from pointstamp_proofs.progress import theorems
from pointstamp_proofs.trusted import Trusted

logger = logging.getLogger(__name__)


def _label(assumption: Trusted) -> str:
    return assumption.name.lower().replace("_", " ")


class ShowTheorems(GeneratingDirective):
    def run(self) -> list[nodes.Node]:
        self.depends_on(pointstamp_spec, pointstamp_proofs)
        results = prove(theorems())
        for result in results:
            if result.status is not Status.PROVED:
                name = result.theorem.name
                logger.warning("%s is %s", name, result.status, location=self.get_location())
        total = sum(len(result.theorem.obligations) for result in results)
        method = f"Z3 {z3.get_version_string()} was given all {total} obligations for this page."
        return [line(method), *map(_theorem, results)]


def _theorem(result: Result) -> nodes.Node:
    theorem = result.theorem
    count = len(theorem.obligations)
    status = nodes.strong(text=result.status.value)
    details = f"Trusts: {', '.join(map(_label, theorem.assumes))}."
    if theorem.uses:
        details = f"Uses: {', '.join(used.name for used in theorem.uses)}. {details}"
    return box(
        "theorem",
        line(code(theorem.name), " ", status, f", {count} obligation{'s' * (count != 1)}"),
        line(theorem.statement),
        box("details", line(details)),
    )


class ShowInvariants(GeneratingDirective):
    def run(self) -> list[nodes.Node]:
        self.depends_on(pointstamp_proofs)
        return [table(["Invariant", "Claim"], [(code(i.name), i.prose) for i in INVARIANTS])]


class ShowTrusted(GeneratingDirective):
    def run(self) -> list[nodes.Node]:
        self.depends_on(pointstamp_proofs)
        return [table(["Name", "Assumption"], [(_label(each), each.value) for each in Trusted])]


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_directive("theorems", ShowTheorems)
    app.add_directive("invariants", ShowInvariants)
    app.add_directive("trusted", ShowTrusted)
    return {"parallel_read_safe": True}
