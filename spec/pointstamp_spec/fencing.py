"""The rules of fencing."""

from pointstamp_spec.language.terms import Rule, Update, Variable

VARIABLES: tuple[Variable, ...] = ()
INITIALLY: tuple[Update, ...] = ()
RULES: tuple[Rule, ...] = ()
