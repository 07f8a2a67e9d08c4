"""The data sets that a session knows by name."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from pointstamp import InputError
from pointstamp.syntax.source import suggestion
from pointstamp.warp.fdb.database import Database


def named_path(name: str | os.PathLike[str]) -> Path:
    """As in a shell, `~` is a home folder only if there is such a user."""
    if "\0" in os.fspath(name):
        raise InputError(f"{name!r} cannot name a file")
    return Path(os.path.expanduser(name))  # noqa: PTH111


class Catalogue(Mapping[str, Path]):
    """A name that is not listed is tried as a folder."""

    def __init__(self, folders: Mapping[str, str | os.PathLike[str]]) -> None:
        self._folders: dict[str, Path] = {}
        for name, folder in folders.items():
            self.attach(name, folder)

    def attach(self, name: str, folder: str | os.PathLike[str]) -> None:
        path = named_path(folder).resolve()
        Database.open(path)
        self._folders = self._folders | {name: path}  # Another thread may be listing them.

    def folder_of(self, name: str) -> Path:
        return self._folders.get(name) or named_path(name).resolve()

    def open(self, name: str) -> Database:
        """As it is now. A later append does not change what this gives."""
        if name not in self._folders and not os.path.isdir(self.folder_of(name)):  # noqa: PTH112
            known = f"; there are: {', '.join(self)}" if self else "; none is attached"
            raise InputError(f"there is no data set {name!r}{suggestion(name, self) or known}")
        return Database.open(self.folder_of(name))

    def __getitem__(self, name: str) -> Path:
        return self._folders[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._folders)

    def __len__(self) -> int:
        return len(self._folders)
