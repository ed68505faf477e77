"""Checks of a command's arguments that the parser cannot make."""

from collections.abc import Sequence
from pathlib import Path

from radstudy.base.errors import InputError


class WrongCall(Exception):
    """Arguments that do not go together."""


def check_out(out: Path, inputs: Sequence[Path], example: str) -> None:
    """For a table to be written: before the long work, and so that no scan or workbook can be overwritten."""
    from radstudy.io.formats import SUFFIXES

    advice = f"Name a new file, such as {example}."
    if out.is_dir():
        raise InputError(f"--out {out} is a folder, not a file. {advice}")
    if out.exists() and (not out.is_file() or any(path.exists() and out.samefile(path) for path in inputs)):
        raise InputError(f"--out would overwrite {out}, which is one of the inputs, or not a file. {advice}")
    if out.name.lower().endswith((*SUFFIXES, ".dcm", ".zip", ".gz", ".xlsx", ".xls", ".ods", ".sav", ".docx", ".toml")):
        raise InputError(f"--out {out} names a kind of file that is not written. Excel opens CSV files. {advice}")
    if out.exists():
        out.open("ab").close()  # fails on Windows while Excel has it open
