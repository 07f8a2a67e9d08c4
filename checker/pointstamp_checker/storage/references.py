"""Finding the FLOW argument for a flow, and the flow for a stored argument."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import chdir
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from pointstamp import Dataflow
from pointstamp.examples import EXAMPLES
from pointstamp.loading import import_named, is_program, load_file, load_flow

_ANY = "any flow"
_sought: ContextVar[str | None] = ContextVar("sought", default=None)


class _Found(BaseException):
    """Stops a script that is being loaded for a replay, at its own check of the flow."""

    def __init__(self, flow: Dataflow) -> None:
        self.flow = flow


def stop_if_sought(flow: Dataflow, reference: str | None) -> None:
    """A script would otherwise check the flow again, and then fail or exit on the verdict."""
    if _sought.get() is not None and _sought.get() in (reference, _ANY):
        raise _Found(flow)


def find_reference(flow: Dataflow) -> str | None:
    """A reference to a flow that is a global of some module, if it is."""
    examples = {module: name for name, module in EXAMPLES.items()}
    references = []
    for module_name, module in list(sys.modules.items()):
        variables = getattr(module, "__dict__", {})
        names = [name for name, value in list(variables.items()) if value is flow]
        if not names or not (location := _location(module_name, variables)):
            continue
        if module_name in examples:
            return examples[module_name]
        # A script may do much else when it is loaded, so it comes last.
        references.append((module_name == "__main__", f"{location}:{names[0]}"))
    return min(references, key=lambda found: found[0])[1] if references else None


def reference_to_function(function: Any) -> str | None:
    """A reference to a function that is defined at the top level of a module, if it is."""
    module_name, name = getattr(function, "__module__", ""), getattr(function, "__name__", "")
    variables = getattr(sys.modules.get(module_name), "__dict__", {})
    location = _location(module_name, variables)
    return f"{location}:{name}" if location and variables.get(name) is function else None


def load_stored(reference: str, params: Mapping[str, Any], folders: Sequence[Path]) -> Dataflow:
    """Load a flow from the first of the folders that has it, or else from here."""
    token = _sought.set(reference)
    try:
        with chdir(_home(reference, folders)):
            return load_flow(reference, params)
    except _Found as found:
        return found.flow
    finally:
        _sought.reset(token)


def load_stored_function(reference: str, folders: Sequence[Path]) -> Any:
    """None if it is gone, or if its module would run a check when it is loaded."""
    location, _, name = reference.rpartition(":")
    with chdir(_home(reference, folders)):
        path = Path(location).resolve()
        # A file that the flow came from must not run a second time.
        for module in reversed(list(sys.modules.values())):
            file = getattr(module, "__dict__", {}).get("__file__")
            if isinstance(file, str) and file.endswith(path.name) and Path(file).resolve() == path:
                return getattr(module, name, None)
        token = _sought.set(_ANY)
        try:
            module = load_file(path) if location.endswith(".py") else import_named(location)
        except (_Found, Exception):
            return None
        finally:
            _sought.reset(token)
    return getattr(module, name, None)


def _home(reference: str, folders: Sequence[Path]) -> Path:
    is_file = reference.endswith(".py") or is_program(reference)
    location = reference if is_file else reference.rpartition(":")[0]
    first = location if is_file or location.endswith(".py") else location.partition(".")[0]
    names = (first, f"{first}.py")
    homes = (folder for folder in folders if any((folder / name).exists() for name in names))
    return next(homes, Path.cwd())


def _location(module_name: str, variables: Mapping[str, Any]) -> str | None:
    file = variables.get("__file__")
    if not isinstance(file, str) or not file.endswith(".py"):
        return None
    is_in_package = variables.get("__package__") and module_name != "__main__"
    return module_name if is_in_package else str(short(Path(file)))


def short(file: Path) -> Path:
    file = file.resolve()
    return file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
