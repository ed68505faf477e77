"""Paths in a study file. "{Column}" stands for a patient's value, "{Column:03}" pads it, and "*" is any text."""

import glob
import os
import posixpath
import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath, PureWindowsPath

from radstudy.base.errors import InputError, listing

_TOKEN = re.compile(r"(\{\{|\}\}|\*|\{[^{}]+\})")
_FIELD = re.compile(r"\{([^{}]+?)(?::0(\d)d?)?\}")


def columns_in(pattern: object) -> list[str]:
    return [field[1] for token in _TOKEN.findall(str(pattern)) if (field := _FIELD.fullmatch(token))]


def literal(path: object) -> str:
    """The pattern that means exactly this path."""
    return str(path).replace("{", "{{").replace("}", "}}")


def fill(pattern: str, values: Mapping[str, str]) -> str:
    return "".join(_piece(token, values) for token in _TOKEN.split(pattern))


def resolve(folder: Path, path: str) -> Path:
    return folder / path.replace("\\", "/")


def locate(pattern: str, values: Mapping[str, str], folder: Path) -> Path:
    """One patient's file, which may not exist. A column that holds a whole absolute path overrides what precedes it."""
    exact, wild = folder, Path(glob.escape(str(folder)))
    for part in _parts(pattern):
        tokens = _TOKEN.split(part)
        exact = resolve(exact, fill(part, values))
        wild = resolve(wild, "".join(t if t == "*" else glob.escape(_piece(t, values)) for t in tokens))
    found = sorted(glob.glob(str(wild))) if "*" in pattern else []  # noqa: PTH207
    if len(found) > 1:
        names = listing((Path(each).name for each in found), 4)
        raise InputError(f"{len(found)} paths match {exact}: {names}. Make the pattern match only one.")
    return Path(found[0]) if found else exact


def way(start: Path, goal: Path) -> str:
    """From one folder to another: relative if they share more than the root, so that they can move together."""
    start, goal = Path(start).resolve(), goal.resolve()
    return Path(os.path.relpath(goal, start) if start.parts[:2] == goal.parts[:2] else goal).as_posix()


def under(folder: str, pattern: str) -> str:
    """The pattern as seen from a place whose way to the study is `folder`."""
    pattern = pattern.replace("\\", "/")
    return pattern if folder == "." or _is_absolute(pattern) else f"{folder}/{pattern}"


def portable(pattern: str, study_folder: Path, table_folder: Path) -> str:
    """The pattern for new patients, relative to their table. Nothing is left of where this study's data lay."""
    pattern = pattern.replace("\\", "/")
    parts = _parts(pattern)
    fixed = next((at for at, part in enumerate(parts) if columns_in(part) or "*" in part), len(parts) - 1)
    start = study_folder.joinpath(*(fill(part, {}) for part in parts[:fixed])).resolve()
    table_folder = table_folder.resolve()
    if start.is_relative_to(table_folder):
        return posixpath.join(*map(literal, start.relative_to(table_folder).parts), *parts[fixed:])
    return posixpath.join(*parts[fixed:]) if _is_absolute(pattern) or ".." in parts else pattern


def _is_absolute(pattern: str) -> bool:
    return PurePosixPath(pattern).is_absolute() or PureWindowsPath(pattern).is_absolute()


def _parts(pattern: str) -> list[str]:
    """Split at the slashes outside braces. The root stays whole."""
    pattern = pattern.replace("\\", "/")
    root = Path(pattern).anchor.replace("\\", "/")
    return [root] * bool(root) + re.findall(r"(?:\{\{|\{[^{}]+\}|[^/])+", pattern[len(root) :])


def _piece(token: str, values: Mapping[str, str]) -> str:
    if field := _FIELD.fullmatch(token):
        return values[field[1]].zfill(int(field[2] or 0))
    return token[0] if token in ("{{", "}}") else token
