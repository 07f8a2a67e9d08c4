"""Modules: files of WFL whose variables another program uses."""

from collections.abc import Callable
from pathlib import Path

from pointstamp.syntax.literals import text_at
from pointstamp.syntax.source import ProgramError, Source, Span
from pointstamp.warp.catalogue import named_path
from pointstamp.warp.wfl.values import Module, Scope

MAX_IMPORT_DEPTH = 20


class Importer:
    """Each file is run once for a program, however often it is imported."""

    def __init__(self, run: Callable[[Scope], object]) -> None:
        self._run = run
        self._modules: dict[Path, Module] = {}
        self._under_way: list[Path] = []

    def imported(self, path: Span) -> tuple[str, Module]:
        """The module, with the name that its file gives it."""
        try:
            file = Path(path.source.name).parent / named_path(text_at(path))
            key = file.resolve()
            if key in self._modules:
                return file.stem, self._modules[key]
            scope = Scope(Source.read(file))
        except (ProgramError, ValueError, RuntimeError, OSError) as error:
            raise path.error(str(error)) from None
        if key in self._under_way:
            raise path.error("this module imports itself, directly or through others")
        if len(self._under_way) >= MAX_IMPORT_DEPTH:
            raise path.error(f"imports are nested more than {MAX_IMPORT_DEPTH} deep here")
        self._under_way.append(key)
        self._run(scope)
        self._modules[self._under_way.pop()] = Module(scope.variables)
        return file.stem, self._modules[key]
