"""Patients' ids. They are text and match whole: 7 is not 007, and P1 is not P10."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from radstudy.base.errors import InputError, listing
from radstudy.io.tables.cells import tidy
from radstudy.study.patients.register import NO_ROW, Register
from radstudy.study.problems import Problems
from radstudy.study.settings import JoinedTable

_FIRST = 'duplicates = "first"'


def id_texts(register: Register, column: str) -> list[str]:
    """The ids as typed, without the ".0" that programs add to a column of whole numbers."""
    texts = [tidy(text) for text in register.cells(column, verbatim=True).texts]
    whole = all(re.fullmatch(r"(\d+(\.0)?)?", text) for text in texts)
    return [text.removesuffix(".0") for text in texts] if whole else texts


def name_patients(register: Register, column: str | None) -> list[str]:
    """What each row is called in every output: its id, else its place, and its file too if files share ids."""
    given = id_texts(register, column) if column else [""] * len(register)
    seen: Counter[str] = Counter()
    names = []
    for file, text in zip(register.files, given, strict=True):
        seen[file] += 1
        names.append(text or (f"#{seen[file]}" if column else str(seen[file])))
    pairs = {(file, name.casefold()) for file, name in zip(register.files, names, strict=True)}
    shared = len({name for _, name in pairs}) < len(pairs)
    return [f"{file}/{name}" for file, name in zip(register.files, names, strict=True)] if shared else names


def refuse_repeated(register: Register, names: Sequence[str], problems: Problems) -> None:
    rows = defaultdict(list)
    for row, name in enumerate(names):
        rows[name.casefold()].append(row)
    for first, *others in rows.values():
        if others:
            places = ", ".join(str(register.origins[row].row) for row in (first, *others[:9]))
            problems.error(
                f"{register.origins[first].source} has this id in rows {places}. Give each row an id of its own. "
                "For several lesions of one patient, name the patient's column in 'group'.",
                names[first],
            )


def loosely(text: str) -> str:
    """Equal for texts that are probably meant as one id. Only ever used to suggest."""
    return "/".join(part.lstrip("0") for part in re.findall(r"\d+|[^\W\d_]+", text.casefold()))


def match_rows(
    patients: Register, column: str | None, other: Register, block: JoinedTable, problems: Problems
) -> list[int]:
    """Each patient's row in another table, or NO_ROW."""
    source = other.sources[0].sheet.source
    if column is None:
        raise InputError(f"{source} can only be matched to the patients by id. Name the id column in [patients].")
    ours = id_texts(patients, column)
    theirs = [_inner_id(text, block.id_pattern) for text in id_texts(other, block.id or column)]
    if len(set(patients.files)) > 1 and set(patients.files) == set(other.files):
        ours, theirs = _with_files(patients.files, ours), _with_files(other.files, theirs)
    elif repeated := [key for key, files in _files_by_id(patients.files, ours).items() if len(files) > 1]:
        raise InputError(
            f"The ids {listing(repeated, 4)} are in several of the patients' files, so {source} cannot be matched "
            "to them. Split it into files with the same names, or make the ids unique."
        )
    wanted = {text.casefold() for text in ours if text}
    rows: dict[str, int] = {}
    again = [row for row, text in enumerate(theirs) if rows.setdefault(text.casefold(), row) != row]
    rows = {key: row for key, row in rows.items() if key in wanted}
    if again := [row for row in again if theirs[row].casefold() in wanted]:
        if block.duplicates == "stop":
            why = f"repeats a patient. Keep one row for each, or add {_FIRST} to its block."
            raise other.cells(block.id or column).refuse(again, why)
        problems.warn(f"{len(again)} rows of a joined table repeated a patient. Each patient's first row was used.")
    lost = [text for text in ours if text.casefold() not in rows]
    spare = [text for text in theirs if text and text.casefold() not in wanted]
    if not rows and not spare:
        raise InputError(f"{source} has no id that fits. Check 'id' and 'id_pattern' in its block.")
    if lost and spare and (block.unmatched == "stop" or not rows):
        raise InputError(_unmatched(source, lost, spare))
    if spare:
        problems.note(f"{source}: {len(spare)} of its ids are not among the patients: {listing(spare, 6)}.")
    return [rows.get(text.casefold(), NO_ROW) for text in ours]


def _inner_id(text: str, pattern: str | None) -> str:
    """The id inside the text; "" where the pattern does not fit, so that a pattern can also choose rows."""
    if pattern is None:
        return text
    expression = re.escape(re.sub(r"\*+", "*", pattern.lower())).replace(r"\{id\}", "(.+?)").replace(r"\*", ".*?")
    found = re.fullmatch(expression, text[:200], re.IGNORECASE)
    return found[1] if found else ""


def _with_files(files: Iterable[str], ids: Iterable[str]) -> list[str]:
    return [text and f"{file}/{text}" for file, text in zip(files, ids, strict=True)]


def _files_by_id(files: Iterable[str], ids: Iterable[str]) -> dict[str, set[str]]:
    found = defaultdict(set)
    for file, text in zip(files, ids, strict=True):
        if text:
            found[text.casefold()].add(file)
    return found


def _unmatched(source: str, lost: list[str], spare: list[str]) -> str:
    start = (
        f"Ids do not match. Only among the patients ({len(lost)}): {listing(lost, 6)}. "
        f"Only in {source} ({len(spare)}): {listing(spare, 6)}."
    )
    near = {loosely(text): text for text in spare}
    if pairs := [f"'{text}' and '{near[loosely(text)]}'" for text in lost if loosely(text) in near]:
        return f"{start} Likely matches: {'; '.join(pairs[:4])}. Spell each id in one way."
    for longer in spare[:20]:
        for text in filter(None, lost):
            if inner := re.fullmatch(rf"(?:.*([\W_]))?{re.escape(text)}(?:([\W_]).*)?", longer, re.IGNORECASE):
                pattern = f"{f'*{inner[1]}' if inner[1] else ''}{{id}}{f'{inner[2]}*' if inner[2] else ''}"
                ids = [each for each in (_inner_id(other, pattern) for other in spare) if each]
                also = f" and, as some patients have several rows, {_FIRST}" if len(set(ids)) < len(ids) else ""
                return (
                    f"{start} '{longer}' is likely '{text}'. In that table's block, add id_pattern = '{pattern}'{also}."
                )
    return f'{start} Correct them or, if these are different patients, add unmatched = "allow" to that table\'s block.'
