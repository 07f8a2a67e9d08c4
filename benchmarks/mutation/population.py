"""Every mutant that mutmut makes of the progress, worker and recovery code."""

import ast
import contextlib
import difflib
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import libcst
from mutmut.mutation.file_mutation import Mutation, create_mutations

PACKAGES = ("progress", "worker", "recovery")


@dataclass
class Mutant:
    path: Path
    module: libcst.Module
    mutation: Mutation

    @property
    def place(self) -> str:
        return f"{self.path.parent.name}/{self.path.name}:{self.mutation.source_span.start_line}"

    @cached_property
    def source(self) -> str:
        mutation = self.mutation
        return self.module.deep_replace(mutation.original_node, mutation.mutated_node).code

    @property
    def change(self) -> list[str]:
        """The lines that it takes out and puts in."""
        lines = difflib.unified_diff(self.module.code.splitlines(), self.source.splitlines(), n=0)
        return [f"{line[0]} {line[1:].strip()}" for line in list(lines)[2:] if line[0] != "@"]

    @property
    def statement(self) -> int:
        """The first line of the innermost statement that holds it."""
        line = self.mutation.source_span.start_line
        statements = (n for n in ast.walk(ast.parse(self.module.code)) if isinstance(n, ast.stmt))
        return max(each.lineno for each in statements if each.lineno <= line <= each.end_lineno)


def mutated_files(tree: Path) -> list[Path]:
    root = tree / "impl" / "pointstamp"
    return [path for package in PACKAGES for path in sorted((root / package).glob("*.py"))]


def population(tree: Path) -> list[Mutant]:
    mutants = []
    # mutmut wants a configuration in the current folder. This one leaves every default.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("setup.cfg").write_text("[mutmut]\nsource_paths=.\n")
        for path in mutated_files(tree):
            module, mutations, *_ = create_mutations(str(path), path.read_text())
            # As in `mutmut run`, only functions and methods are mutated.
            mutants += [
                Mutant(path, module, mutation)
                for mutation in mutations
                if isinstance(mutation.contained_by_top_level_function, libcst.FunctionDef)
            ]
    return mutants
