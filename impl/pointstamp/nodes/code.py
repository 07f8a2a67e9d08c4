"""The user's own modules, which a flow imports and other nodes do not have.

A flow's own file travels inside its plan. What is installed in the environment is not sent.
"""

import io
import site
import sys
import sysconfig
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from types import ModuleType

from pointstamp.errors import InputError

LARGEST_BYTES = 64 << 20

Files = Mapping[str, Path]
"""By their paths from the folder that is on ``sys.path``."""

_unpacked: list[tempfile.TemporaryDirectory[str]] = []


@dataclass(frozen=True)
class Code:
    imported: bytes
    """The modules and packages that have been imported, zipped. They go before a node's own."""
    beside: bytes
    """The modules beside the flow's file, which a function may import when it is first called."""

    @classmethod
    def of_this_program(cls) -> "Code":
        imported: dict[str, Path] = {}
        beside: dict[str, Path] = {}
        for name, module in list(sys.modules.items()):
            if name == "__main__" or name.startswith("_flow_"):
                beside |= _modules_beside(module)
            elif "." not in name and not name.startswith("pointstamp"):
                imported |= _files_of(name, module)
        files = {**beside, **imported}
        if (size := sum(path.stat().st_size for path in files.values())) > LARGEST_BYTES:
            raise InputError(
                f"the program's own modules have {size:,} bytes, and at most {LARGEST_BYTES:,} "
                "are sent to the nodes. Install the large ones there and here as packages"
            )
        return cls(_zipped(imported), _zipped(beside))

    def install(self) -> None:
        """Workers that this process spawns get its ``sys.path``."""
        for archive, place in (self.imported, 0), (self.beside, len(sys.path) + 1):
            _unpacked.append(tempfile.TemporaryDirectory(prefix="pointstamp-code-"))
            zipfile.ZipFile(io.BytesIO(archive)).extractall(_unpacked[-1].name)
            sys.path.insert(place, _unpacked[-1].name)


def _files_of(name: str, module: ModuleType) -> Files:
    """Those of a top-level module or package, if it is the user's own, and all Python."""
    specification = getattr(module, "__spec__", None)
    if specification is None or specification.name != name:
        return {}
    if specification.submodule_search_locations is None:
        path = Path(specification.origin or "")
        return {f"{name}.py": path} if path.suffix == ".py" and _is_own(path) else {}
    folders = filter(_is_own, map(Path, specification.submodule_search_locations))
    files = {f"{name}/{p.relative_to(folder)}": p for folder in folders for p in _code_in(folder)}
    return files if all(path.suffix == ".py" for path in files.values()) else {}


def _modules_beside(module: ModuleType) -> Files:
    path = Path(getattr(module, "__file__", None) or "").absolute()
    if path.suffix != ".py" or not _is_own(path):
        return {}
    files = {each.name: each for each in path.parent.glob("*.py") if each.is_file()}
    for marker in path.parent.glob("*/__init__.py"):
        files |= {str(p.relative_to(path.parent)): p for p in _code_in(marker.parent)}
    return {name: each for name, each in files.items() if each.suffix == ".py"}


def _code_in(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.is_file() and path.name.endswith((".py", *EXTENSION_SUFFIXES)):
            yield path
        elif path.name.isidentifier() and path.is_dir() and not path.is_symlink():
            yield from _code_in(path)


def _is_own(path: Path) -> bool:
    installed = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    is_installed = any(map(path.is_relative_to, installed)) or "site-packages" in path.parts
    return not is_installed and path.exists()


def _zipped(files: Files) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, path in files.items():
            zipped.writestr(name, path.read_bytes())
    return archive.getvalue()
