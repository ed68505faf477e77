"""Opens a study, and makes sure that nothing it names lies outside the folder."""

import glob
import hashlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from radstudy.base.errors import InputError, suggestion
from radstudy.study import patterns
from radstudy.study.file import MAX_BYTES, load_study
from radstudy.study.images.cases import Case, CaseFinder, path_values
from radstudy.study.patients.cohort import Cohort, read_cohort
from radstudy.study.problems import Problems, raise_errors
from radstudy.study.saved.provenance import image_sources
from radstudy.study.settings import Study
from radstudy.web.folder import Folder, modified

_WILDCARD = re.compile(r"(\{\{|\{[^{}]+\})|\*")  # a star in a column's name is none
_MARK = "\uffff"  # which is no character, and so in no name


@dataclass(frozen=True)
class OpenStudy:
    """A study whose tables lie inside the folder. Its scans are made sure of before each use."""

    folder: Folder
    study: Study = field(compare=False)
    fingerprint: str  # changes with the settings and with the tables, but not with a comment

    @property
    def everyone(self) -> Cohort:
        """The excluded patients too."""
        return _everyone(self)

    def case(self, patient: str) -> tuple[Case, list[str]]:
        """One patient's images and masks in every block, even those only measured, and why any is absent."""
        everyone, problems = self.everyone, Problems()
        if patient not in everyone.ids:
            raise InputError(f"No patient has the id '{patient}'. {suggestion(patient, everyone.ids)}")
        one = everyone.without({row: "" for row, name in enumerate(everyone.ids) if name != patient})
        self._require_scans(one, problems)
        raise_errors(replace(problem, patient=None) for problem in problems)
        sources = {k: v.model_copy(update={"features": None}) for k, v in image_sources(self.study, {}).items()}
        repeats = {name: block.repeats for name, block in self.study.images.items()}
        (case,) = CaseFinder(sources, repeats, self.study.folder).find(one, self.study.patients.id, problems)
        return case, [problem.text for problem in problems]

    def scans_outside(self) -> Problems:
        """An error for each included patient with an image or mask outside the folder."""
        problems = Problems()
        with problems.collecting():
            self._require_scans(read_cohort(self.study, Problems()), problems)
        return problems

    def _require_scans(self, cohort: Cohort, problems: Problems) -> None:
        for pattern in self._patterns():
            names = patterns.columns_in(pattern)
            columns = {name: path_values(cohort.register, name, self.study.patients.id) for name in names}
            for row, patient in enumerate(cohort.ids):
                with problems.collecting(patient):
                    self._require_scan(pattern, {name: texts[row] for name, texts in columns.items()})

    def _require_scan(self, pattern: str, values: Mapping[str, str]) -> None:
        if all(values.values()):  # with an empty cell, nothing is opened
            self.folder.require_scan(locate_inside(self.folder, self.study.folder, pattern, values))

    def _patterns(self) -> Iterator[str]:
        for block in self.study.images.values():
            yield from filter(None, (block.image, block.mask, *(outline.mask for outline in block.repeats.values())))


def open_study(folder: Folder, path: Path) -> OpenStudy:
    place = folder.inside(path).resolve().parent
    for block in blocks_of(read_document(path), "images").values():
        if isinstance(parameters := block.get("parameters"), str):  # loading the study reads it
            folder.inside(patterns.resolve(place, parameters))
    study = load_study(path)
    files = [file for block in (study.patients, *study.patients.join, *study.tables.values()) for file in block.table]
    tables = [folder.inside(patterns.resolve(place, file.path)) for file in files]
    stamps = [(folder.name(table), modified(table)) for table in tables]
    return OpenStudy(folder, study, version_of(study.model_dump_json() + repr(stamps)))


def locate_inside(folder: Folder, start: Path, pattern: str, values: Mapping[str, str]) -> Path:
    """One patient's file. A wildcard is followed a folder at a time, so that no folder outside is even listed."""
    if "*" in pattern:
        marked = patterns.locate(_WILDCARD.sub(lambda found: found[1] or _MARK, pattern), values, start)
        for step in (*reversed(marked.parents), marked):
            if _MARK in str(step):
                for parent in glob.glob(glob.escape(str(step.parent)).replace(_MARK, "*")):  # noqa: PTH207
                    folder.inside(parent)
    return folder.inside(patterns.locate(pattern, values, start))


def read_document(path: Path) -> tomlkit.TOMLDocument:
    """The file with its comments and layout."""
    try:
        if path.stat().st_size <= MAX_BYTES:
            return tomlkit.parse(path.read_bytes().decode("utf-8-sig"))
    except (OSError, ValueError, TOMLKitError, RecursionError):
        pass
    load_study(path)  # which puts the fault in the user's terms
    raise InputError(f"{path.name} cannot be read. Open it in a text editor and look for a key that is there twice.")


def version_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def blocks_of(document: Mapping[str, Any], key: str) -> dict[str, Any]:
    """The [key.NAME] blocks of a file that may not be a valid study."""
    section = document.get(key)
    return {k: v for k, v in section.items() if isinstance(v, Mapping)} if isinstance(section, Mapping) else {}


@lru_cache(maxsize=2)
def _everyone(opened: OpenStudy) -> Cohort:
    patients = opened.study.patients.model_copy(update={"exclude": {}})
    return read_cohort(opened.study.model_copy(update={"patients": patients, "tables": {}}), Problems())
