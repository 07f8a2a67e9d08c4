"""Libraries that some features of the languages need, and that the newest Python may lack."""

import importlib
from typing import Any

from pointstamp import InputError


def library(name: str, user: str) -> Any:
    """The module. `user` is the feature that needs it."""
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name != name:
            raise
        raise InputError(
            f"{user} needs {name}: pip install {name}. If it has no wheel for this version of "
            "Python, use an older one"
        ) from None
