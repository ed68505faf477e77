"""The one error that users are meant to see, and help with wording it."""

import difflib
from collections.abc import Iterable
from pathlib import Path


class InputError(Exception):
    """A problem in the user's data or settings. The message says where, what was found and what to do."""


def listing(items: Iterable[object], most: int = 12) -> str:
    """Quote the items, cutting a long list short."""
    quoted = [f"'{item}'" for item in items]
    more = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more


def looked_in(path: Path) -> str:
    """To follow "does not exist": a relative path is most often wrong because the terminal is in another folder."""
    return "" if path.is_absolute() else f" in the current folder, {Path.cwd()}"


def suggestion(wrong: str, options: Iterable[str]) -> str:
    """A sentence that offers the nearest option or, when none is near, lists them."""
    by_folded = {option.casefold(): option for option in options}
    if nearest := difflib.get_close_matches(wrong.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[nearest[0]]}'?"
    return f"Choose from {listing(by_folded.values())}." if by_folded else "There is none to choose from."
