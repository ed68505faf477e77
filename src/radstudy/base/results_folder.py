"""Replaces a folder's results all together or not at all, and never touches a file that it did not write."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from radstudy.base.errors import InputError, listing
from radstudy.base.files import atomically

PRIVATE = ".radstudy"


@contextmanager
def replacing(folder: Path, expected: Iterable[str] = ()) -> Iterator[Path]:
    """Yield an empty place to write to. If all goes well, what it holds then replaces the folder's earlier results.

    `expected` has patterns of what will be written, so that a clash shows before the long work.
    """
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a folder for the results.")
    results = _Results(folder)
    results.private.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(results.private / "lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another run is writing to {folder}. Wait for it, or choose another folder.") from None
    with lock:
        results.restore()
        try:
            results.refuse_foreign(name for pattern in expected for name in _files(folder, pattern))
            results.new.mkdir()
            yield results.new
            results.publish()
        finally:
            results.restore()


class _Results:
    """The manifest lists our files with their digests. Renaming `pending` to it is the moment of change."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.private = folder / PRIVATE
        self.new, self.old = self.private / "new", self.private / "old"
        self.manifest, self.pending = self.private / "manifest.json", self.private / "pending.json"

    def refuse_foreign(self, names: Iterable[str]) -> None:
        ours = self._ours()
        if foreign := sorted(name for name in names if name not in ours and (self.folder / name).exists()):
            raise InputError(
                f"{self.folder} holds {listing(foreign)}, which radstudy did not write or which was edited since. "
                "Nothing was changed. Move or rename what you want to keep, or choose another folder."
            )

    def publish(self) -> None:
        digests = {name: _digest(self.new / name) for name in _files(self.new, "**/*")}
        self.refuse_foreign(digests)
        with atomically(self.pending) as draft:
            draft.write_text(json.dumps(digests, indent=1), encoding="utf-8")
        _move(self._ours(), self.folder, self.old)
        _move(digests, self.new, self.folder)
        self.pending.replace(self.manifest)

    def restore(self) -> None:
        """Undo a change that was cut short, by this run or by one that was killed, and clear away its remains."""
        if self.pending.exists():
            moved = [name for name in _read(self.pending) if not (self.new / name).exists()]
            _move([name for name in moved if (self.folder / name).exists()], self.folder, self.new)
            _move(_files(self.old, "**/*"), self.old, self.folder)
            self.pending.unlink()
        for remains in (self.new, self.old):
            with suppress(FileNotFoundError):
                shutil.rmtree(remains)

    def _ours(self) -> set[str]:
        listed = _read(self.manifest) if self.manifest.exists() else {}
        present = {name: digest for name, digest in listed.items() if (self.folder / name).is_file()}
        return {name for name, digest in present.items() if _digest(self.folder / name) == digest}


def _files(folder: Path, pattern: str) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.glob(pattern) if path.is_file())


def _read(manifest: Path) -> dict[str, str]:
    try:
        return dict(json.loads(manifest.read_text(encoding="utf-8")))
    except ValueError:
        raise InputError(f"{manifest} is damaged. Choose another folder for the results.") from None


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _move(names: Iterable[str], source: Path, target: Path) -> None:
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).replace(target / name)
