"""How some rules came to differ from the standard ones, so that a replay can have them again."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pointstamp import InputError
from pointstamp_checker.storage.references import short
from pointstamp_checker.storage.schedules import entry
from pointstamp_spec.language.terms import Rule, Term
from pointstamp_spec.replacements import RulesError
from pointstamp_spec.rule_files import BUNDLED_RULES, changed_names, load_rules
from pointstamp_spec.rulebook import RULE_SETS, RULEBOOK, Rulebook

Kind = Literal["guard", "contract"]


class Clause(NamedTuple):
    """One guard of a rule, or one clause of its contract."""

    rule: str
    kind: Kind
    position: int

    def __str__(self) -> str:
        return f"{_FIELDS[self.kind]}[{self.position}] of {self.rule}"


_FIELDS = {"guard": "guards", "contract": "contract"}


def clauses(rule: Rule, kind: Kind) -> tuple[Term, ...]:
    return rule.guards if kind == "guard" else rule.contract


def without(rulebook: Rulebook, rule: str, kind: Kind, index: int) -> Rulebook:
    """The same rules, less one guard or one clause of a contract."""
    original = rulebook[rule]
    terms = clauses(original, kind)
    if not 0 <= index < len(terms):
        raise ValueError(f"there is no {Clause(rule, kind, index)}")
    rest = terms[:index] + terms[index + 1 :]
    weaker = replace(original, guards=rest) if kind == "guard" else replace(original, contract=rest)
    return {**rulebook, rule: weaker}


class Change(NamedTuple):
    rulebook: Rulebook
    file: Path | None = None
    removed: Clause | None = None

    @classmethod
    def from_file(cls, file: Path) -> "Change":
        try:
            return cls(load_rules(file), short(file))
        except RulesError as error:
            raise InputError(str(error)) from None

    @classmethod
    def removing(cls, clause: Clause) -> "Change":
        return cls(without(RULEBOOK, *clause), removed=clause)

    @property
    def rule_sets(self) -> list[str]:
        """The names of those that have a changed rule."""
        return [each.name for each in RULE_SETS if each.under(self.rulebook) != each]

    def __str__(self) -> str:
        if self.removed:
            return f"the rules without {self.removed}"
        changed = ", ".join(changed_names(self.rulebook)) or "nothing"
        return f"the rules{f' of {self.file}' * bool(self.file)} (changed: {changed})"

    def encode(self) -> dict[str, Any]:
        return {
            "file": self.file and str(self.file),
            "without": self.removed and list(self.removed),
            "changed": changed_names(self.rulebook),
        }


def decode(stored: Any, folders: Sequence[Path]) -> Change:
    """Runs the rules file that it names, from the first of the folders that has it."""
    if name := entry(stored, "file", str | None):
        if name in BUNDLED_RULES:
            return Change.from_file(Path(name))
        found = (folder / name for folder in folders if (folder / name).is_file())
        if (file := next(found, None)) is None:
            raise InputError(f"there is no rules file {name}; name another with --rules")
        return Change.from_file(file)
    if removed := entry(stored, "without", list | None):
        if (
            len(removed) != len(Clause._fields)
            or removed[0] not in RULEBOOK
            or removed[1] not in _FIELDS
        ):
            raise ValueError(f"'without' cannot be {removed!r:.60}")
        return Change.removing(Clause(*removed))
    if entry(stored, "changed", list):
        raise InputError("its rules came from no file; name one with --rules")
    return Change(RULEBOOK)
