"""Which locks each operator of a Brooklet program must hold while it fires."""

from pointstamp_spec.brooklet_syntax import Program


def lock_classes(program: Program) -> list[frozenset[str]]:
    """The shared variables that each lock protects, in the standard order.

    Variables are in one class if the same operators use them. One that a single operator uses needs
    no lock, since an operator has one thread.
    """
    classes: dict[frozenset[str], set[str]] = {}
    for variable in program.variables:
        users = frozenset(each.name for each in program.operators if variable in each.variables)
        if len(users) > 1:
            classes.setdefault(users, set()).add(variable)
    return [frozenset(variables) for variables in classes.values()]


def required_locks(program: Program) -> dict[str, frozenset[int]]:
    """By operator, the number of each class of which it uses the variables."""
    classes = list(enumerate(lock_classes(program)))
    return {
        each.name: frozenset(lock for lock, variables in classes if variables & each.variables)
        for each in program.operators
    }
