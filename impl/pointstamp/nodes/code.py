"""The user's own modules, which a flow imports and other nodes do not have.

A flow's own file travels inside its plan. What is installed in the environment is not sent. A
package goes whole, with its data, or else not at all: a part of it would hide a node's own copy.
"""

import io
import site
import sys
import sysconfig
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from types import ModuleType

LARGEST_BYTES = 64 << 20
MOST_FILES = 10_000

Files = Mapping[str, Path]
"""Those of one module or package, by their paths from the folder that is on ``sys.path``."""

_OURS = {
    "pointstamp",
    "pointstamp_spec",
    "pointstamp_model",
    "pointstamp_checker",
    "pointstamp_proofs",
}

_unpacked: list[tempfile.TemporaryDirectory[str]] = []


@dataclass(frozen=True)
class Code:
    imported: bytes
    """The modules and packages that have been imported, zipped. They go before a node's own."""
    beside: bytes
    """Those beside the flow's file, which a function may import when it is first called."""

    @classmethod
    def of_this_program(cls) -> "Code":
        imported: dict[str, Files] = {}
        beside: dict[str, Files] = {}
        for name, module in list(sys.modules.items()):
            if name == "__main__" or name.startswith("_flow_"):
                beside |= _modules_beside(module)
            elif "." not in name and name not in _OURS:
                imported[name] = _files_of(name, module)
        unused = [files for name, files in beside.items() if not imported.get(name)]
        return cls(_zipped(imported.values()), _zipped(unused))

    def install(self) -> None:
        """Workers that this process spawns get its ``sys.path``."""
        for archive, place in (self.imported, 0), (self.beside, len(sys.path) + 1):
            zipped = zipfile.ZipFile(io.BytesIO(archive))
            if zipped.namelist():
                _unpacked.append(tempfile.TemporaryDirectory(prefix="pointstamp-code-"))
                zipped.extractall(_unpacked[-1].name)
                sys.path.insert(place, _unpacked[-1].name)


def _files_of(name: str, module: ModuleType) -> Files:
    """Those of a top-level module or package, if it is the user's own."""
    specification = getattr(module, "__spec__", None)
    if specification is None or specification.name != name:
        return {}
    if specification.submodule_search_locations is None:
        path = Path(specification.origin or "")
        return {f"{name}.py": path} if path.suffix == ".py" and _is_own(path) else {}
    return _package(name, filter(_is_own, map(Path, specification.submodule_search_locations)))


def _modules_beside(module: ModuleType) -> dict[str, Files]:
    path = Path(getattr(module, "__file__", None) or "").absolute()
    if path.suffix != ".py" or not _is_own(path):
        return {}
    found: dict[str, Files] = {each.stem: {each.name: each} for each in path.parent.glob("*.py")}
    for marker in path.parent.glob("*/__init__.py"):
        found[marker.parent.name] = _package(marker.parent.name, [marker.parent])
    return found


def _package(name: str, folders: Iterable[Path]) -> Files:
    """Nothing, if it has too many files, or one that is built for this machine."""
    files: dict[str, Path] = {}
    with suppress(OSError):
        for folder in folders:
            for path in _files_in(folder):
                if len(files) == MOST_FILES or path.name.endswith(tuple(EXTENSION_SUFFIXES)):
                    return {}
                files[f"{name}/{path.relative_to(folder)}"] = path
        return files
    return {}


def _files_in(folder: Path) -> Iterator[Path]:
    """Hidden files, which may hold secrets, and caches are no part of a package."""
    for path in folder.iterdir():
        if path.name.startswith(".") or path.name == "__pycache__":
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink() and not (path / "CACHEDIR.TAG").exists():
            yield from _files_in(path)


def _is_own(path: Path) -> bool:
    installed = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    is_installed = any(map(path.is_relative_to, installed)) or "site-packages" in path.parts
    return not is_installed and path.exists()


def _zipped(modules: Iterable[Files]) -> bytes:
    """One that does not fit, or cannot be read, is left for the nodes to have."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for files in modules:
            with suppress(OSError):
                size = sum(path.stat().st_size for path in files.values())
                if archive.tell() + size <= LARGEST_BYTES:
                    contents = {name: path.read_bytes() for name, path in files.items()}
                    for name, content in contents.items():
                        zipped.writestr(name, content)
    return archive.getvalue()
