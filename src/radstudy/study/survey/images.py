"""Finds the patterns of the patients' images and masks in the folders beside a table."""

import itertools
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from radstudy.base.errors import InputError
from radstudy.io.formats import SUFFIXES
from radstudy.io.images import read_image
from radstudy.study import patterns
from radstudy.study.patients.ids import id_texts
from radstudy.study.patients.register import Register
from radstudy.study.survey.columns import words_of

_MOST_FOLDERS, _DEEPEST = 20_000, 6
_REPEAT = re.compile(r"\b(?:reader|rater|observer|obs|repeat|retest|second|r(?= \d))\b")
_MASK = re.compile(r"mask|seg|label|contour|outline|struct|\b(?:roi|voi|gt|gtv|rs)s?\b")
_MODALITIES = {
    "pet": r"\b(?:pet|pt|suv)\b",
    "ct": r"\b(?:n?c?e?ct|arterial|venous|unenhanced)\b",
    "mr": r"\b(?:mri?|t [12]|flair|adc|dwi|dce)\b",
}
_DICOM_MODALITIES = {"CT": "ct", "MR": "mr", "PT": "pet"}
_GENERIC = re.compile(r"images?|imgs?|scans?|data|dicom|nifti|case|patients?|tr|图像|影像|(?:st|se|study|series)\d*")

Files = Mapping[str, Sequence[Path]]  # by pattern
Usable = Callable[[Path], bool]


@dataclass(frozen=True)
class ImageFinding:
    name: str
    modality: str
    image: str
    mask: str | None
    repeats: tuple[tuple[str, str], ...]  # each with its name
    found: int  # patients who have the image


def find_images(
    register: Register, headers: Sequence[str], ids: Sequence[str], folder: Path, usable: Usable
) -> tuple[str | None, tuple[ImageFinding, ...]]:
    """The id column that names the files, if one does, and a block for each image."""
    id_column, files = None, _from_columns(register, headers, folder, usable)
    if not files and ids:
        paths = list(_scans_under(folder, usable))
        by_id = {name: _from_names(name, id_texts(register, name), paths, folder) for name in ids[:5]}
        best = max(by_id, key=lambda name: sum(map(len, by_id[name].values())))
        id_column, files = best if by_id[best] else None, by_id[best]
    words = {pattern: _words(pattern, register) for pattern in files}
    common = [pattern for pattern in files if 2 * len(files[pattern]) >= len(register)]
    masks = [pattern for pattern in files if _is_mask(words[pattern], files[pattern][0])]
    images = sorted(pattern for pattern in common if pattern not in masks)
    blocks: dict[str, ImageFinding] = {}
    for image in images:
        modality = _modality(words[image], files[image][0])
        name = _name(words[image], [words[other] for other in images if other != image])
        name = name or modality.replace("other", "image")
        name = name if name not in blocks else f"{name}_{len(blocks) + 1}"
        own = _masks_of(image, images, masks, words, files)
        main, repeats = next(iter(own), None), [other for other in own[1:] if _REPEAT.search(words[other])]
        named = {_name(words[each], [words[image]]) or f"repeat{at}": each for at, each in enumerate(repeats, 1)}
        blocks[name] = ImageFinding(name, modality, image, main, tuple(named.items()), len(files[image]))
    return id_column, tuple(blocks.values())


def _from_columns(register: Register, headers: Sequence[str], folder: Path, usable: Usable) -> Files:
    """Columns whose cells are paths."""
    files = {}
    for header in headers:
        texts = [text for text in register.cells(header).texts if text]
        if texts and "{" not in header and (texts[0].lower().endswith(SUFFIXES) or re.search(r"\w[/\\]\w", texts[0])):
            paths = [patterns.resolve(folder, text) for text in texts]
            if found := list(filter(usable, paths)):
                files[f"{{{header}}}"] = found
    return files


def _scans_under(folder: Path, usable: Usable) -> Iterator[Path]:
    """Image files, folders of DICOM files, and DICOM outlines that lie alone or among other files."""
    for place, subfolders, names in itertools.islice(os.walk(folder), _MOST_FOLDERS):
        here = Path(place)
        deep = len(here.relative_to(folder).parts) >= _DEEPEST
        subfolders[:] = [] if deep else sorted(name for name in subfolders if not name.startswith("."))
        visible = sorted(name for name in names if not name.startswith(".") and usable(here / name))
        yield from (here / name for name in visible if name.lower().endswith(SUFFIXES) and ".img" not in name.lower())
        others = [name for name in visible if not name.lower().endswith(SUFFIXES)]
        if _is_series(here, others):
            yield here
            others = [name for name in others if _MASK.search(words_of(name))]
        yield from (here / name for name in others[:4] if _is_dicom(here / name))


def _is_series(folder: Path, names: Sequence[str]) -> bool:
    """Up to four files are slices only if they are numbered from the start, as IM0001 and IM0002 are."""
    numbered = len(names) > 1 and len({re.sub(r"000+\d(?!\d)", "", name) for name in names}) == 1
    return (len(names) > 4 or numbered) and _is_dicom(folder / names[len(names) // 2])


def _is_dicom(path: Path) -> bool:
    from pydicom.misc import is_dicom

    from radstudy.io.dicom import is_scan_or_outline

    with suppress(OSError, InputError):
        return path.is_file() and is_dicom(path) and is_scan_or_outline(path)
    return False


def _from_names(column: str, ids: Sequence[str], paths: Sequence[Path], folder: Path) -> Files:
    """The patterns that explain most files, each file counting for one pattern only."""
    known = set(filter(None, ids))
    candidates: dict[str, set[Path]] = defaultdict(set)
    for path in paths:
        for pattern in _patterns_of(patterns.literal(path.relative_to(folder).as_posix()), column, known):
            candidates[pattern].add(path)
    candidates |= _patients_folders(candidates, column, known, folder)
    files: dict[str, list[Path]] = {}
    explained: set[Path] = set()
    for pattern in sorted(candidates, key=lambda pattern: (-len(candidates[pattern]), len(pattern), pattern)):
        if len(candidates[pattern] - explained) >= max(2, len(known) // 20):
            depth = len(folder.parts) + pattern.count("/") + 1  # a patient's folder counts once, for all its series
            files[pattern] = sorted({Path(*path.parts[:depth]) for path in candidates[pattern]})
            explained |= candidates[pattern]
    return files


def _patients_folders(
    candidates: Mapping[str, set[Path]], column: str, ids: set[str], folder: Path
) -> dict[str, set[Path]]:
    """A PACS names each patient's series folders differently. The patient's own folder then serves as the image."""
    series: dict[str, set[Path]] = defaultdict(set)
    homes: dict[str, set[Path]] = defaultdict(set)
    for path in {path for paths in candidates.values() for path in paths if path.is_dir()}:
        for parent in path.relative_to(folder).parents:
            for pattern in _patterns_of(patterns.literal(parent.as_posix()), column, ids):
                series[pattern].add(path)
                homes[pattern].add(parent)

    def is_needed(pattern: str) -> bool:
        deeper = [len(candidates[other] & series[pattern]) for other in candidates if other.startswith(f"{pattern}/")]
        one_each = len(series[pattern]) == len(homes[pattern])
        return max(deeper, default=0) < len(homes[pattern]) * (1 if one_each else 0.5)

    return {pattern: series[pattern] | candidates.get(pattern, set()) for pattern in series if is_needed(pattern)}


def _patterns_of(path: str, column: str, ids: set[str]) -> Iterator[str]:
    edges = sorted({at for piece in re.finditer(r"\d+|[^\W\d_]+", path) for at in piece.span()})
    for start, end in itertools.combinations(edges, 2):
        text = path[start:end]
        fields = [f"{{{column}}}"] if text in ids else []
        if text.isdigit() and 1 < len(text) < 10 and text.lstrip("0") in ids:
            fields.append(f"{{{column}:0{len(text)}}}")
        for field in fields:
            yield path[:start] + field + path[end:]
            yield field.join(re.split(rf"(?<!\d){re.escape(text)}(?!\d)", path))


def _words(pattern: str, register: Register) -> str:
    if pattern.strip("{}") in register:
        return words_of(pattern)
    return words_of(re.sub(r"\{[^{}]*\}|(?<!seg)\.gz$|\.(?!seg|voi)\w+(?:\.gz)?$", " ", pattern))


def _is_mask(words: str, example: Path) -> bool:
    if _MASK.search(words) or _REPEAT.search(words):
        return True
    with suppress(InputError):
        return example.is_file() and len(np.unique(read_image(example).values)) <= 4
    return False


def _modality(words: str, example: Path) -> str:
    if named := [modality for modality, pattern in _MODALITIES.items() if re.search(pattern, words)]:
        return named[0]
    with suppress(InputError):
        if not example.name.lower().endswith(SUFFIXES):
            from radstudy.io.dicom import modalities_in

            stated = {_DICOM_MODALITIES.get(each, "other") for each in modalities_in(example)}
            return stated.pop() if len(stated) == 1 else "other"
        if -4000 < read_image(example).values.min() < -500:  # air, in Hounsfield units
            return "ct"
    return "other"


def _masks_of(image: str, images: list[str], masks: list[str], words: Mapping[str, str], files: Files) -> list[str]:
    """The masks whose names fit this image at least as well as any other, the likely main one first."""

    def fit(mask: str, other: str) -> int:
        return len(set(_terms(words[mask])) & set(_terms(words[other])))

    own = [mask for mask in masks if fit(mask, image) == max(fit(mask, other) for other in images)]
    return sorted(own, key=lambda mask: (-fit(mask, image), -len(files[mask]), bool(_REPEAT.search(words[mask])), mask))


def _terms(words: str) -> list[str]:
    return re.sub(r" (?=\d)", "", words).split()


def _name(words: str, others: Sequence[str]) -> str:
    """What tells this pattern from the others."""
    shared = set.intersection(*(set(_terms(other)) for other in others)) if others else set()
    own = [term for term in _terms(words) if term not in shared and not _GENERIC.fullmatch(term)]
    return "_".join(dict.fromkeys(own[-2:]))[:30]
