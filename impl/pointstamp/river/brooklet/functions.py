"""A program's opaque functions, which come from the Python files that it names."""

import importlib.util
import inspect
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from pointstamp import JobError
from pointstamp.river.program import Function
from pointstamp.support.wording import counted
from pointstamp.syntax.literals import text_at
from pointstamp.syntax.source import Span, suggestion


def load_module(span: Span) -> ModuleType:
    """Run the file whose quoted name is at `span`. It is looked for beside the program."""
    path = Path(span.source.name).parent / text_at(span)
    try:
        is_there = path.suffix == ".py" and path.is_file()
    except (OSError, ValueError):
        is_there = False
    if not is_there:
        raise span.error(f"there is no Python file {str(path)!r}")
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)
    name = "_functions_" + "".join(c if c.isalnum() else "_" for c in path.stem)
    specification = importlib.util.spec_from_file_location(name, path)
    assert specification is not None and specification.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(specification)
    # Workers are sent its functions, and need not have the file.
    cloudpickle.register_pickle_by_value(module)
    try:
        specification.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f" at line {f.lineno}" for f in frames if f.filename == module.__file__]
        cause = "".join(traceback.format_exception_only(error)).rstrip()
        raise span.error(f"this file fails{''.join(lines[-1:])}: {cause}") from None
    return module


def function_named(span: Span, modules: list[ModuleType], reads: int) -> Any:
    known = {n: value for each in modules for n, value in vars(each).items() if callable(value)}
    if span.text not in known:
        hint = suggestion(span.text, known) if modules else '; name its file: functions "file.py";'
        raise span.error(f"there is no function {span.text}{hint}")
    try:
        inspect.signature(known[span.text]).bind(*range(2 + reads))
    except TypeError:
        given = f"the item, its port and {counted(reads, 'variable')}"
        raise span.error(f"{span.text} cannot take what it is given here: {given}") from None
    except ValueError:
        pass  # Some built-in functions have no signature.
    return known[span.text]


def checked(function: Function, queues: int, variables: int) -> Function:
    """The function, held to the shape of its results. A lone result need not be in a tuple."""
    width = queues + variables

    def call(*arguments: Any) -> Any:
        results: Any = function(*arguments)
        if width == 0:
            return ()
        if width == 1 and not (queues and isinstance(results, tuple)):
            results = (results,)
        if not isinstance(results, tuple) or len(results) != width:
            raise JobError(
                f"the function must return a list for each of its {queues} output queues, and "
                f"then a value for each of the {variables} variables that it writes, in a tuple; "
                f"it returned {results!r:.200}"
            )
        for items in results[:queues]:
            if not isinstance(items, list):
                raise JobError(f"a queue's items must be in a list, and {items!r:.200} is not one")
        return results

    return call
