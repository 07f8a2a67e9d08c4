"""Finding the dataflow that a FLOW argument names."""

import importlib
import importlib.util
import inspect
import os
import sys
import traceback
import types
import typing
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import click
import cloudpickle

from pointstamp import examples
from pointstamp.dataflow.flow import Dataflow
from pointstamp.errors import InputError, PointstampError, user_traceback
from pointstamp.examples import EXAMPLES

REFERENCES: WeakKeyDictionary[Dataflow, str] = WeakKeyDictionary()
"""The reference by which each flow was loaded."""

PROGRAM_SUFFIXES = (".brooklet", ".cql", ".str", ".szl", ".wfl")


def load_flow(reference: str, params: Mapping[str, Any] | None = None) -> Dataflow:
    """Load an example's name, ``file.py``, ``file.py:name``, ``module:name`` or a program.

    Without a name, a module must define `flow` or `build`. A function is called with `params`,
    which its annotations convert.
    """
    target = EXAMPLES.get(reference, reference)
    if is_program(target):
        folder = Path(examples.__file__).parent if reference in EXAMPLES else Path()
        flow = _load_program(folder / target, params or {})
        REFERENCES[flow] = reference
        return flow
    location, name = _split(target)
    try:
        module = load_file(Path(location)) if location.endswith(".py") else import_named(location)
        found = _find(module, name, reference, prefer_build=bool(params))
        if callable(found):
            found = found(**_convert(found, params or {}, reference))
        elif params:
            raise InputError(f"{reference} takes no parameters, but was given {', '.join(params)}")
    except PointstampError as error:
        raise InputError(f"{error}{_where_raised(error, location)}") from None
    except Exception as error:
        raise InputError(f"{reference} could not be loaded:\n{user_traceback(error)}") from None
    if not isinstance(found, Dataflow):
        raise InputError(f"{reference} gives a {type(found).__name__}, not a Dataflow")
    REFERENCES[found] = reference
    return found


def is_program(reference: str) -> bool:
    """Whether it names a file in one of our languages."""
    return reference.lower().endswith(PROGRAM_SUFFIXES)


def _load_program(path: Path, params: Mapping[str, Any]) -> Dataflow:
    # Each language has a parser to import, so only its users wait for it.
    package = "warp" if path.suffix.lower() == ".wfl" else "river"
    try:
        flows = importlib.import_module(f"pointstamp.{package}.flows")
    except ModuleNotFoundError as error:
        raise InputError(str(error)) from None
    flow: Dataflow = flows.load(path, params={key: str(value) for key, value in params.items()})
    return flow


def _split(reference: str) -> tuple[str, str | None]:
    location, colon, name = reference.rpartition(":")
    if colon and name.isidentifier():
        return location, name
    if reference.endswith(".py") or reference in EXAMPLES.values():
        return reference, None
    for suffix in (".py", *PROGRAM_SUFFIXES):
        if os.path.isfile(reference + suffix):  # noqa: PTH113 (it is false for any bad name)
            raise InputError(f"there is no flow {reference!r}; did you mean {reference}{suffix}?")
    raise InputError(
        f"there is no flow {reference!r}; give file.py, file.py:name, module:name, "
        f"a program ({', '.join(PROGRAM_SUFFIXES)}), "
        f"or one of the examples: {', '.join(EXAMPLES)}"
    )


def load_file(path: Path) -> types.ModuleType:
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    # As for a script, the modules beside the file can be imported.
    _add_to_path(path.resolve().parent)
    name = "_flow_" + "".join(c if c.isalnum() else "_" for c in path.stem)
    specification = importlib.util.spec_from_file_location(name, path)
    assert specification is not None and specification.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(specification)
    # Workers are sent its functions, so that the file's top level runs only once.
    cloudpickle.register_pickle_by_value(module)
    specification.loader.exec_module(module)
    return module


def import_named(name: str) -> types.ModuleType:
    if not name.startswith("pointstamp"):
        _add_to_path(Path.cwd())
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if f"{name}.".startswith(f"{error.name}."):
            raise InputError(f"there is no module {name!r}") from None
        raise


def _add_to_path(folder: Path) -> None:
    # Last, so that a file called `random.py` or `select.py` does not shadow the real one.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def _find(module: types.ModuleType, name: str | None, reference: str, prefer_build: bool) -> Any:
    defaults = ["build", "flow"] if prefer_build else ["flow", "build"]
    candidates = [name] if name else defaults
    for candidate in candidates:
        if hasattr(module, candidate):
            return getattr(module, candidate)
    raise InputError(f"{reference} defines no {' or '.join(map(repr, candidates))}")


def _convert(
    build: Callable[..., Any], params: Mapping[str, Any], reference: str
) -> dict[str, Any]:
    signature = inspect.signature(build, eval_str=True)
    try:
        signature.bind(**params)
    except TypeError as error:
        takes = ", ".join(signature.parameters) or "none"
        raise InputError(f"{reference}: {error} (its parameters: {takes})") from None
    catch_all = [p for p in signature.parameters.values() if p.kind is p.VAR_KEYWORD]
    converted = {}
    for key, given in params.items():
        parameter = signature.parameters.get(key) or catch_all[0]
        try:
            converted[key] = _value_of(given, parameter) if isinstance(given, str) else given
        except click.BadParameter as error:
            raise InputError(f"parameter {key}: {error.message}") from None
    return converted


def _value_of(text: str, parameter: inspect.Parameter) -> Any:
    kinds = _kinds_of(parameter)
    if text == "None" and (types.NoneType in kinds or parameter.default is None):
        return None
    kind = next((each for each in kinds if each is not types.NoneType), str)
    return _converter(kind).convert(text, None, None)


def _kinds_of(parameter: inspect.Parameter) -> tuple[Any, ...]:
    kind = parameter.annotation
    if kind is parameter.empty:
        return (str if parameter.default is parameter.empty else type(parameter.default),)
    is_union = typing.get_origin(kind) in (typing.Union, types.UnionType)
    return typing.get_args(kind) if is_union else (kind,)


def _converter(kind: Any) -> Any:
    if typing.get_origin(kind) is typing.Literal:
        return click.Choice(typing.get_args(kind))
    return click.types.convert_type(str if kind is Any else kind)


def _where_raised(error: BaseException, location: str) -> str:
    """The last line of the user's file that the error passed through."""
    lines = [
        frame.lineno
        for frame in traceback.extract_tb(error.__traceback__)
        if Path(frame.filename).resolve() == Path(location).resolve()
    ]
    return f" ({location}, line {lines[-1]})" if lines else ""
