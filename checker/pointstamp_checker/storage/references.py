"""Finding the FLOW argument for a flow, and the flow for a stored argument."""

import sys
from collections.abc import Mapping
from contextlib import chdir
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from pointstamp import Dataflow
from pointstamp.examples import EXAMPLES
from pointstamp.loading import load_flow

_sought: ContextVar[str | None] = ContextVar("sought", default=None)


class _Found(BaseException):
    """Stops a script that is being loaded for a replay, at its own check of the flow."""

    def __init__(self, flow: Dataflow) -> None:
        self.flow = flow


def stop_if_sought(flow: Dataflow, reference: str | None) -> None:
    """A script would otherwise check the flow again, and then fail or exit on the verdict."""
    if reference is not None and reference == _sought.get():
        raise _Found(flow)


def find_reference(flow: Dataflow) -> str | None:
    """A reference to a flow that is a global of some module, if it is."""
    examples = {module: name for name, module in EXAMPLES.items()}
    references = []
    for module_name, module in list(sys.modules.items()):
        variables = getattr(module, "__dict__", {})
        file = variables.get("__file__")
        names = [name for name, value in list(variables.items()) if value is flow]
        if not names or not isinstance(file, str) or not file.endswith(".py"):
            continue
        if module_name in examples:
            return examples[module_name]
        is_in_package = variables.get("__package__") and module_name != "__main__"
        location = module_name if is_in_package else _short(Path(file))
        # A script may do much else when it is loaded, so it comes last.
        references.append((module_name == "__main__", f"{location}:{names[0]}"))
    return min(references, key=lambda found: found[0])[1] if references else None


def load_stored(reference: str, params: Mapping[str, Any], folder: Path) -> Dataflow:
    """Load a flow from here or, if it is not here, from the folder in which it was checked."""
    location = reference if reference.endswith(".py") else reference.rpartition(":")[0]
    first = location if location.endswith(".py") else location.partition(".")[0]
    is_here = any(Path(path).exists() for path in (first, f"{first}.py"))
    token = _sought.set(reference)
    try:
        with chdir(folder if folder.is_dir() and not is_here else Path.cwd()):
            return load_flow(reference, params)
    except _Found as found:
        return found.flow
    finally:
        _sought.reset(token)


def _short(file: Path) -> Path:
    file = file.resolve()
    return file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
