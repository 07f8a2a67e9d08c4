"""From a program's text, in any of River's languages, to a dataflow."""

import importlib
import os
from collections.abc import Mapping
from pathlib import Path

from pointstamp import Dataflow, InputError
from pointstamp.river.lowering import lower
from pointstamp.river.optimiser.passes import optimisations_named, optimise
from pointstamp.river.program import Program
from pointstamp.syntax.source import Source

_LANGUAGES = {".brooklet": "brooklet", ".cql": "cql", ".str": "streamit", ".szl": "sawzall"}


def load(path: str | os.PathLike[str], *, params: Mapping[str, object] | None = None) -> Dataflow:
    """The flow of a ``.brooklet``, ``.cql``, ``.str`` or ``.szl`` file.

    `params` are as for ``--param``. Among them, ``optimise`` chooses the optimisations.
    """
    language = _LANGUAGES.get(Path(path).suffix.lower())
    if language is None:
        raise InputError(f"{path} is not a program; its name must end in {', '.join(_LANGUAGES)}")
    return _build(Source.read(Path(path)), language, params or {})


def from_text(text: str, language: str, *, params: Mapping[str, object] | None = None) -> Dataflow:
    """As `load`, for text in ``brooklet``, ``cql``, ``streamit`` or ``sawzall``."""
    if language not in _LANGUAGES.values():
        raise InputError(f"there is no language {language!r}; try {', '.join(_LANGUAGES.values())}")
    return _build(Source.of(text), language, params or {})


def _build(source: Source, language: str, params: Mapping[str, object]) -> Dataflow:
    texts = {name: str(value) for name, value in params.items()}
    enabled = optimisations_named(texts.pop("optimise", "all"))
    translation = importlib.import_module(f"pointstamp.river.{language}.translation")
    program: Program = translation.translate(source, texts)
    optimised, decisions = optimise(program, enabled)
    flow = lower(optimised)
    flow.decisions = decisions
    return flow
