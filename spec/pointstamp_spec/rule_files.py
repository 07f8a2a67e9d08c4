"""Rules files: Python files whose rules replace the standard ones of the same names."""

import os
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import redirect_stdout
from difflib import get_close_matches
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any

from pointstamp_spec import recovery, rules
from pointstamp_spec.errors import PointstampError
from pointstamp_spec.language.terms import Rule
from pointstamp_spec.replacements import Replacements, RulesError
from pointstamp_spec.rulebook import RULE_SETS, RULEBOOK, Rulebook

_MODULE = "_pointstamp_rules_file"

BUNDLED_RULES = {"naive-back-pressure": Path(__file__).with_name("naive_back_pressure.py")}
"""Rules files that can be given by name, from any folder."""


def load_rules(path: str | os.PathLike[str]) -> Rulebook:
    """The standard rules, with those that a file changes in their places.

    The file's rules are its globals that are a `Rule`, and the members of its `RULES`. Whatever
    it leaves as it was, be it a rule, a guard or a variable, is the standard object in the result.
    """
    path = Path(path)
    namespace = _run(BUNDLED_RULES.get(str(path), path))
    try:
        changed = _changed_rules(namespace)
        _refuse_another_beginning(namespace)
    except RulesError as error:
        raise RulesError(f"{path}: {error}") from None
    if not changed:
        raise RulesError(
            f"{path} changes no rule. Define one at its top level, like "
            "NOTIFY = dataclasses.replace(rules.NOTIFY, guards=rules.NOTIFY.guards[:-1])"
        )
    return {**RULEBOOK, **changed}


def changed_names(rulebook: Rulebook) -> list[str]:
    """The names of the rules that are not the standard ones."""
    return [name for name, rule in rulebook.items() if rule is not RULEBOOK[name]]


def _run(path: Path) -> dict[str, Any]:
    try:
        source = path.read_bytes()
    except FileNotFoundError:
        near = [name for name in BUNDLED_RULES if name.startswith(path.stem)]
        hint = f"; did you mean {near[0]}?" if near else ""
        raise RulesError(f"there is no rules file {path}{hint}") from None
    except OSError as error:
        raise RulesError(f"{path} cannot be read: {error.strerror}") from None
    try:
        code = compile(source, str(path), "exec", dont_inherit=True)
    except SyntaxError as error:
        raise RulesError(f"{_place(path, error.lineno)}: {error.msg}{_hint(source)}") from None
    except (ValueError, RecursionError) as error:
        raise RulesError(f"{path} is not Python: {error}{_hint(source)}") from None

    # As for a flow, the modules beside the file can be imported, and shadow no others.
    folder = str(path.resolve().parent)
    if folder not in sys.path and path not in BUNDLED_RULES.values():
        sys.path.append(folder)
    # A traceback through a module that has no loader makes Python 3.15 warn.
    loader = SourceFileLoader(_MODULE, str(path))
    module = sys.modules[_MODULE] = module_from_spec(ModuleSpec(_MODULE, loader))
    module.__file__ = str(path)
    try:
        with redirect_stdout(sys.stderr):
            exec(code, vars(module))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        line = [frame.lineno for frame in frames if frame.filename == str(path)][-1]
        kind = "" if isinstance(error, PointstampError) else f"{type(error).__name__}: "
        raise RulesError(f"{_place(path, line)}: {kind}{error}") from None
    return vars(module)


def _place(path: Path, line: int | None) -> str:
    return f"{path}, line {line}" if line else str(path)


def _hint(source: bytes) -> str:
    return "; save it as UTF-8 text" if b"\0" in source else ""


def _changed_rules(namespace: Mapping[str, Any]) -> dict[str, Rule]:
    replacements = {each.name: Replacements(each) for each in RULE_SETS}
    homes = {rule.name: replacements[each.name] for each in RULE_SETS for rule in each.rules}
    changed: dict[str, Rule] = {}
    labels: dict[str, str] = {}
    for label, given in _defined_rules(namespace):
        if not isinstance(given.name, str) or given.name not in homes:
            raise RulesError(f"{label} {_no_such_rule(given.name)}")
        rule = homes[given.name].rule(given)
        if rule is RULEBOOK[rule.name]:
            continue
        if changed.setdefault(rule.name, rule) is not rule:
            raise RulesError(
                f"{labels[rule.name]} and {label} both replace the rule {rule.name!r}; keep one"
            )
        labels.setdefault(rule.name, label)
    return changed


def _defined_rules(namespace: Mapping[str, Any]) -> Iterator[tuple[str, Rule]]:
    yield from ((name, value) for name, value in namespace.items() if isinstance(value, Rule))
    listed = namespace.get("RULES", ())
    if isinstance(listed, Rule):
        return
    if not isinstance(listed, Mapping | list | tuple):
        raise RulesError(f"RULES must be a list, a tuple or a dict of rules, not {listed!r:.60}")
    for number, member in enumerate(listed.values() if isinstance(listed, Mapping) else listed, 1):
        if not isinstance(member, Rule):
            raise RulesError(f"member {number} of RULES is not a rule: {member!r:.60}")
        yield f"member {number} of RULES", member


def _no_such_rule(name: object) -> str:
    close = get_close_matches(str(name).lower(), RULEBOOK, n=1)
    advice = f"did you mean {close[0]!r}?" if close else f"there are: {', '.join(RULEBOOK)}"
    return f"is named {name!r}, and there is no such rule to replace; {advice}"


def _refuse_another_beginning(namespace: Mapping[str, Any]) -> None:
    """An edit to `INITIALLY`, in a copy of a file of the specification, would have no effect."""
    given = namespace.get("INITIALLY")
    if not isinstance(given, list | tuple):
        return
    for rule_set in RULE_SETS:
        try:
            updates = tuple(map(Replacements(rule_set).update, given))
        except RulesError:
            continue
        if updates in (rule_set.initially, rules.INITIALLY, recovery.INITIALLY):
            return
    raise RulesError("it changes INITIALLY, but only rules can be replaced")
