"""Changes a study file and leaves the rest of it as it was typed."""

import re
import threading
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Array, InlineTable, Item

from radstudy.base.errors import InputError
from radstudy.base.files import atomically
from radstudy.io.tables.options import as_list
from radstudy.web.folder import Folder
from radstudy.web.studies import open_study

Block = MutableMapping[str, Any]

LOCK = threading.Lock()
"""Held from reading a file to writing it, so that two tabs cannot lose each other's changes."""


def as_texts(value: Any) -> list[str]:
    """A key's value as a form shows it."""
    values = as_list(value.unwrap() if isinstance(value, Item) else value)
    return [str(each) for each in values if each not in (None, "")]


def put(block: Block, key: str, value: Any) -> None:
    """An empty value removes the key. A list is changed in place, which keeps the comments on its lines."""
    if as_texts(block.get(key)) == as_texts(value):
        return
    if not as_texts(value):
        del block[key]
    elif isinstance(value, list) and isinstance(items := block.get(key), Array):
        for position in reversed(range(len(items))):
            if str(items[position].unwrap()) not in value:
                del items[position]
        items.extend([each for each in value if each not in as_texts(items)])
    else:
        block[key] = value


def child(block: Block, key: str, inline: bool = False) -> Block:
    """The table under this key, made if need be."""
    if key not in block:
        within_braces = isinstance(block, InlineTable)
        block[key] = tomlkit.inline_table() if inline or within_braces else tomlkit.table()
    return block[key]


def save(folder: Folder, path: Path, document: tomlkit.TOMLDocument, before: str) -> None:
    """Write the file, unless it would not be a valid study. `before` is the text that was changed."""
    text = _with_comments_of(before, tomlkit.dumps(document))
    try:
        with atomically(folder.inside(path).resolve()) as draft:
            draft.write_bytes(text.encode())
            try:
                open_study(folder, draft)
            except InputError as error:
                raise InputError(str(error).replace(draft.name, path.name)) from None
    except OSError as error:
        raise InputError(f"{path.name} cannot be written ({error.strerror}). Close any program that has it.") from None


def _with_comments_of(before: str, text: str) -> str:
    """A removed block takes along the comments under it, which may be about the next one. They go to the end."""
    kept = {line.strip() for line in text.splitlines()}
    lost = [line.strip() for line in before.splitlines() if line.strip().startswith("#") and line.strip() not in kept]
    text = "\n".join([text.rstrip(), "", *lost, ""]) if lost else text
    return re.sub(r"\r?\n", "\r\n", text) if "\r\n" in before else text
