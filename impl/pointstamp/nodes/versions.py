"""What must be the same on every node: whatever decides how code and records are pickled."""

import hashlib
import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path

import pointstamp_spec
from pointstamp.errors import InputError

_LIBRARIES = "pyarrow", "numpy", "cloudpickle"
_SOURCE_FOLDERS = Path(__file__).parents[1], Path(pointstamp_spec.__file__).parent


@cache
def own_versions() -> dict[str, str]:
    major, minor, _ = platform.python_version_tuple()
    return {
        "Python": f"{major}.{minor}",
        "pointstamp": f"{version('pointstamp')} (source {_digest_of_source()})",
        **{library: version(library) for library in _LIBRARIES},
    }


def check_versions(supervisors: dict[str, str]) -> None:
    own = own_versions()
    differences = [
        f"{name} {own.get(name)}, where this command has {theirs}"
        for name, theirs in supervisors.items()
        if own.get(name) != theirs
    ]
    if differences:
        raise InputError(f"it has {'; and '.join(differences)}. Install the same on every node")


def _digest_of_source() -> str:
    """Two installations from a repository may differ under one version number."""
    digest = hashlib.sha256()
    for folder in _SOURCE_FOLDERS:
        for path in sorted(folder.rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:8]
