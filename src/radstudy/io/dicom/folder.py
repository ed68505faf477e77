"""The files that a path stands for: itself, a folder's at any depth, or a zip's. A zip is never unpacked to disk."""

import io
import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from radstudy.base.errors import InputError
from radstudy.io.faults import MOST_BYTES, decoding

MOST_FILES = 50_000
MOST_PACKED_BYTES = 256 << 20  # of one file that must be inflated in memory
_MOST_SHRINKAGE = 100  # scans shrink about threefold
_SMALL_ZIP_BYTES = 64 << 20


@dataclass(frozen=True)
class Member:
    name: str
    open: Callable[[], BinaryIO]


def files_of(path: Path) -> list[Path]:
    if not path.is_dir():
        path.stat()
        return [path]
    files: list[Path] = []
    for folder, subfolders, names in os.walk(path, onerror=_raise):
        subfolders[:] = [name for name in subfolders if not _is_hidden(name)]
        files += filter(Path.is_file, (Path(folder, name) for name in names if not _is_hidden(name)))
        _check_count(path, len(files))
    return sorted(files, key=str)


@contextmanager
def members_of(path: Path) -> Iterator[list[Member]]:
    if path.is_dir() or path.suffix.lower() != ".zip":
        yield [Member(str(file), partial(_open_file, file)) for file in files_of(path)]
        return
    with decoding():
        archive = zipfile.ZipFile(path)
    with archive:
        entries = [
            entry
            for entry in sorted(archive.infolist(), key=lambda entry: entry.filename)
            if entry.file_size and not any(map(_is_hidden, PurePosixPath(entry.filename).parts))
        ]
        _check_zip(path, entries)
        yield [Member(f"{entry.filename} in {path}", partial(_open_entry, archive, entry)) for entry in entries]


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _raise(error: OSError) -> None:
    raise error


def _open_file(path: Path) -> BinaryIO:
    return path.open("rb")


def _open_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> BinaryIO:
    with decoding(), archive.open(entry) as stream:
        return io.BytesIO(stream.read(entry.file_size))  # a bare read() would inflate past the stated size


def _check_count(path: Path, count: int) -> None:
    if count > MOST_FILES:
        raise InputError(f"{path} holds over {MOST_FILES:,} files. Give the folder of one patient's scan.")


def _check_zip(path: Path, entries: list[zipfile.ZipInfo]) -> None:
    _check_count(path, len(entries))
    if any(e.flag_bits & 1 or e.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for e in entries):
        raise InputError(f"{path} has a password or an unusual compression. Unpack it and give the folder.")
    total = sum(entry.file_size for entry in entries)
    most = min(MOST_BYTES, max(_SMALL_ZIP_BYTES, _MOST_SHRINKAGE * path.stat().st_size))
    if total > most or any(entry.file_size > MOST_PACKED_BYTES for entry in entries):
        raise InputError(
            f"{path} would unpack to {total >> 20:,} MiB, which is past the limits for a zip of its size. "
            "If it is sound, unpack it and give the folder."
        )
