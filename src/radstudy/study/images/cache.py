"""Keeps each region's measurements on disk, so that a rerun extracts only what changed."""

import hashlib
import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import platformdirs

from radstudy.base.files import atomically

KEPT_DAYS = 90  # since an entry was last used


@dataclass(frozen=True)
class Cache:
    """A file for each key: a line with its checksum, then JSON. Deleting any of them is always safe."""

    folder: Path

    @classmethod
    def default(cls) -> Self:
        folder = os.environ.get("RADSTUDY_CACHE") or platformdirs.user_cache_dir("radstudy", appauthor=False)
        return cls(Path(folder).resolve() / "features")

    def get(self, key: str) -> Any:
        """The entry, or None when it is absent or damaged."""
        try:
            checksum, _, content = self._path(key).read_bytes().partition(b"\n")
        except OSError:
            return None
        with suppress(OSError):
            os.utime(self._path(key))
        return json.loads(content) if checksum == _checksum(key, content) else None

    def put(self, key: str, entry: Any) -> None:
        content = json.dumps(entry).encode("ascii")
        with suppress(OSError):  # a full or read-only disk only makes the next run slower
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # entries hold patients' thumbnails
            with atomically(self._path(key)) as draft:
                draft.write_bytes(_checksum(key, content) + b"\n" + content)

    def prune(self) -> None:
        oldest = time.time() - KEPT_DAYS * 86_400
        for path in self.folder.glob("??/" + "[0-9a-f]" * 62):
            with suppress(OSError):  # another run may have got there first
                if path.stat().st_mtime < oldest:
                    path.unlink()

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / key[2:]


def _checksum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode("ascii") + content).hexdigest().encode("ascii")
