"""Mutants: faults that are planted in the runtime from outside its source."""

import inspect
import pkgutil
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pointstamp import InputError

Fault = Callable[..., Any]
"""Stands in for a function. It is given the original, and then the original's arguments."""


class StaleMutantError(InputError):
    """A mutant no longer fits the runtime. That must never pass for having caught it."""


@dataclass(frozen=True)
class Mutant:
    name: str
    description: str
    owner: str
    """The module, or ``module:Class``, that has the function or property to be replaced."""
    attribute: str
    fault: Fault

    @contextmanager
    def planted(self) -> Iterator[None]:
        try:
            owner = pkgutil.resolve_name(self.owner)
            original = vars(owner)[self.attribute]
        except (ImportError, AttributeError, KeyError):
            raise self._stale(f"there is no {self.attribute} in {self.owner}") from None
        if isinstance(original, property):
            assert original.fget is not None
            setattr(owner, self.attribute, property(self._wrap(original.fget)))
        else:
            setattr(owner, self.attribute, self._wrap(original))
        try:
            yield
        finally:
            setattr(owner, self.attribute, original)

    def _wrap(self, original: Callable[..., Any]) -> Callable[..., Any]:
        takes, gives = (len(inspect.signature(f).parameters) for f in (original, self.fault))
        if gives != takes + 1:
            raise self._stale(f"{self.attribute} has other parameters")

        def mutated(*arguments: Any, **keywords: Any) -> Any:
            try:
                return self.fault(original, *arguments, **keywords)
            except (AttributeError, TypeError, ValueError) as error:
                *_, (frame, _) = traceback.walk_tb(error.__traceback__)
                if frame.f_code.co_filename in (__file__, self.fault.__code__.co_filename):
                    raise self._stale(str(error)) from None
                raise

        return mutated

    def _stale(self, reason: str) -> StaleMutantError:
        return StaleMutantError(f"the mutant {self.name} no longer fits the runtime: {reason}")


def mutant(owner: str, attribute: str) -> Callable[[Fault], Mutant]:
    """Make a mutant, which takes its name and description from the decorated function."""

    def define(fault: Fault) -> Mutant:
        description = " ".join((fault.__doc__ or "").split())
        return Mutant(fault.__name__.replace("_", "-"), description, owner, attribute, fault)

    return define
