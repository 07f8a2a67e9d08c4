"""A module's public names as text, which is the same under every version of Python.

So it has no annotations, whose text differs. mypy holds the examples to those.
"""

import dataclasses
import inspect
import re
import typing
from functools import cached_property
from inspect import Parameter
from pathlib import Path

REFERENCE = Path(__file__).parents[2] / "docs" / "api.md"

PROTOCOLS = ("__bool__", "__enter__", "__fspath__", "__getitem__", "__iter__", "__le__", "__len__")


def documented(module):
    """The reference's names of a module. Each says whether users may call it."""
    entries, current = {}, None
    for kind, name in re.findall(r"^\.\. (\w+):: (\S+)", REFERENCE.read_text(), re.MULTILINE):
        if kind == "currentmodule":
            current = name
        elif current == module.__name__:
            entries[name.partition("(")[0]] = not name.endswith("()")
    return entries


def describe(module):
    yield f"# {module.__name__}"
    entries = documented(module)
    for name in sorted(module.__all__):
        value = getattr(module, name)
        if inspect.isclass(value):
            yield from _describe_class(name, value, may_be_made=entries.get(name, True))
        elif inspect.isfunction(value) and _is_ours(value):
            yield f"{name}{_signature(value)}"
        else:
            yield name
    yield ""


def _describe_class(name, kind, may_be_made):
    bases = [base.__name__ for base in kind.__mro__[1:] if _is_public_base(base)]
    has_arguments = may_be_made and not issubclass(kind, BaseException)
    heading = f"class {name}{_signature(kind) if has_arguments else ''}"
    yield heading + (f": {', '.join(bases)}" if bases else "")
    inherited = {member for base in kind.__mro__[1:] if _is_exported(base) for member in dir(base)}
    for member in sorted(_members(kind) - inherited):
        if line := _describe_member(kind, member):
            yield f"    {name}.{line}"


def _members(kind):
    names = set(_fields(kind))
    for each in filter(_is_ours, kind.__mro__):
        names |= vars(each).keys()
        initialiser = vars(each).get("__init__")
        if initialiser and _is_ours(initialiser) and not dataclasses.is_dataclass(each):
            source = inspect.getsource(initialiser)
            names |= set(re.findall(r"self\.(\w+)(?=[^=\n(.\[]*(?:\[.*\])? = )", source))
    return {name for name in names if not name.startswith("_") or name in PROTOCOLS}


def _fields(kind):
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind)]
    return getattr(kind, "_fields", ())


def _describe_member(kind, name):
    value = inspect.getattr_static(kind, name, None)
    is_method = inspect.isfunction(value) or isinstance(value, classmethod | staticmethod)
    is_property = isinstance(value, property | cached_property)
    if (is_method or is_property) and ":meta private:" in (value.__doc__ or ""):
        return None
    if name in _fields(kind) or not is_method:
        return name + " (settable)" * bool(getattr(value, "fset", None))
    note = " (abstract)" * getattr(value, "__isabstractmethod__", False)
    note += " (of the class)" * (not inspect.isfunction(value))
    return f"{name}{_signature(getattr(kind, name))}{note}"


def _signature(function):
    parameters = []
    for each in inspect.signature(function).parameters.values():
        if typing.get_origin(each.annotation) is typing.Unpack:
            options = typing.get_type_hints(typing.get_args(each.annotation)[0])
            parameters += [Parameter(n, Parameter.KEYWORD_ONLY, default=None) for n in options]
        elif each.name != "self":
            parameters.append(each.replace(annotation=each.empty, default=_shown(each.default)))
    return str(inspect.Signature(parameters))


class _Elided:
    def __repr__(self):
        return "..."


def _shown(default):
    is_plain = default is None or type(default) in (bool, int, float, str, tuple)
    return default if is_plain or default is Parameter.empty else _Elided()


def _is_ours(value):
    return (value.__module__ or "").startswith("pointstamp")


def _is_exported(kind):
    return _is_ours(kind) and f":: {kind.__name__}\n" in REFERENCE.read_text().replace("()", "")


def _is_public_base(kind):
    return _is_exported(kind) or kind.__name__ in (
        "AssertionError",
        "Exception",
        "Mapping",
        "tuple",
    )
