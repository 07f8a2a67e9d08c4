"""Directives that draw flows, runs and the packages, each from the code itself."""

import ast
import pkgutil
import tempfile
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, cast

import running_example
from docutils import nodes
from docutils.parsers.rst import directives
from generated import GeneratingDirective, box, code, figure, line, table
from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

import pointstamp
import pointstamp_checker
import pointstamp_model
import pointstamp_proofs
import pointstamp_spec
from pointstamp.loading import load_flow
from pointstamp_checker.pictures.dataflow import draw_graph, draw_plan
from pointstamp_checker.pictures.spacetime import draw_moments, moments_of
from pointstamp_checker.storage import schedule_file
from pointstamp_model import Model
from pointstamp_spec.actions import Action
from pointstamp_spec.rules import view

_PACKAGES = pointstamp_checker, pointstamp, pointstamp_model, pointstamp_proofs, pointstamp_spec


class PictureDirective(GeneratingDirective):
    def run(self) -> list[nodes.Node]:
        self.depends_on(*_PACKAGES)
        return self.draw()

    def draw(self) -> list[nodes.Node]:
        raise NotImplementedError

    def flow_reference(self) -> str:
        """The argument names a flow as on the command line. A file is relative to the page."""
        if not self.arguments[0].endswith(".py"):
            return self.arguments[0]
        _, path = self.env.relfn2path(self.arguments[0])
        self.env.note_dependency(path)
        return path


class ShowPlan(PictureDirective):
    required_arguments = 1

    def draw(self) -> list[nodes.Node]:
        return [figure(draw_plan(load_flow(self.flow_reference()).plan()))]


class ShowExampleRun(PictureDirective):
    required_arguments = 1

    def draw(self) -> list[nodes.Node]:
        (name,) = self.arguments
        model = running_example.model()
        moments = moments_of(model, model.unstarted(), running_example.schedules()[name])
        return [self.labelled(f"example-{name}", box("", figure(draw_moments(moments))))]


class ShowExampleCounts(PictureDirective):
    """After some steps of an example run: the true counts, and each worker's view of them."""

    required_arguments = 1
    option_spec: ClassVar[dict[str, Any]] = {"after": directives.positive_int}

    def draw(self) -> list[nodes.Node]:
        model = running_example.model()
        *_, step = list(running_example.steps(self.arguments[0]))[self.options["after"] - 1]
        workers = range(model.program.workers)
        panels = {"What exists": model.true_counts(step.state)}
        panels |= {f"Worker {each}'s view": step.state.read(view, each) for each in workers}
        drawn = (
            box("panel", line(title), figure(draw_plan(model.program.plan, counts)))
            for title, counts in panels.items()
        )
        return [box("panels", *drawn)]


class ShowCounterexample(PictureDirective):
    """The two runs whose outputs differ, as an exhaustive check of a flow finds them."""

    required_arguments = 1

    def draw(self) -> list[nodes.Node]:
        with tempfile.TemporaryDirectory() as folder:
            report = pointstamp_checker.check(
                self.flow_reference(), seed=1, strategy="exhaustive", cores=1, folder=folder
            )
            if not report.violations:
                raise self.error(f"{self.arguments[0]} has no counterexample")
            saved = schedule_file.load(Path(report.violations[0].file))
        panels: list[nodes.Node] = []
        for title, run in {"This run": saved.schedule, "The other run": saved.baseline}.items():
            if run is not None:
                model = Model(saved.scenario.program(run.setting))
                moments = moments_of(model, model.initial(), cast(list[Action], run.moves))
                notified = [n for n, each in enumerate(moments, 1) if each.rule == "notify"]
                panels.append(
                    box("panel", line(title), figure(draw_moments(moments, notified[:1])))
                )
        return panels


class ShowImports(PictureDirective):
    def draw(self) -> list[nodes.Node]:
        names = [package.__name__ for package in _PACKAGES]
        imports = {name: set(_imported_by(Path(import_module(name).__path__[0]))) for name in names}
        arcs = [(a, b) for a in names for b in names if a != b and b in imports[a]]
        return [figure(draw_graph("Which package imports which", names, arcs))]


class ShowParts(PictureDirective):
    """The subpackages of a package, each with the first paragraph of its docstring."""

    required_arguments = 1

    def draw(self) -> list[nodes.Node]:
        folder = Path(import_module(self.arguments[0]).__path__[0])
        rows = []
        for part in pkgutil.iter_modules([str(folder)]):
            if part.ispkg:
                tree = ast.parse((folder / part.name / "__init__.py").read_text(encoding="utf-8"))
                summary = (ast.get_docstring(tree) or "").partition("\n\n")[0]
                rows.append((code(part.name), nodes.inline("", "", *self.parse_inline(summary)[0])))
        return [table(["Part", "Holds"], rows)]


def _imported_by(folder: Path) -> Iterator[str]:
    for source in folder.rglob("*.py"):
        for statement in ast.walk(ast.parse(source.read_text(encoding="utf-8"))):
            if isinstance(statement, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in statement.names)
            elif isinstance(statement, ast.ImportFrom) and statement.module:
                yield statement.module.partition(".")[0]


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_directive("plan", ShowPlan)
    app.add_directive("example-run", ShowExampleRun)
    app.add_directive("example-counts", ShowExampleCounts)
    app.add_directive("counterexample", ShowCounterexample)
    app.add_directive("package-imports", ShowImports)
    app.add_directive("package-parts", ShowParts)
    return {"parallel_read_safe": True}
