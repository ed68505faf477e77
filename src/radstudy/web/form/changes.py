"""Writes the form's answers into a study file's document, and says which of them cannot be right."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path

import tomlkit
from pydantic import TypeAdapter, ValidationError

from radstudy.base.errors import InputError, suggestion
from radstudy.io.tables.cells import level_key
from radstudy.study import patterns
from radstudy.study.images.cases import path_values
from radstudy.study.settings import Name
from radstudy.web.editing import Block, as_texts, child, put
from radstudy.web.folder import Folder
from radstudy.web.form.answers import COLUMN_LISTS, ONE_COLUMN
from radstudy.web.form.spreadsheet import Column, Spreadsheet
from radstudy.web.studies import blocks_of, locate_inside
from radstudy.web.visit import Answers


class Changes:
    """Changes `document` in place. It is fit to save only if `errors`, which are by field, stay empty."""

    def __init__(self, document: Block, answers: Answers, sheet: Spreadsheet, folder: Folder, place: Path) -> None:
        self._document, self._answers, self._sheet, self._folder, self._place = document, answers, sheet, folder, place
        self.errors: dict[str, str] = {}

    def make(self) -> None:
        document, answers, patients = self._document, self._answers, self._document["patients"]
        named_before = self._named_columns()
        put(document, "title", answers.one("title"))
        if answers.one("recipe") != document.get("recipe", "default"):
            put(document, "recipe", answers.one("recipe"))
        with self._field("positive"):
            self._positive(patients)
        for key in ONE_COLUMN:
            put(patients, key, answers.one(key))
        for key in COLUMN_LISTS:
            if set(answers[key]) != set(as_texts(patients.get(key))):
                put(patients, key, answers[key])
        for row in answers["images"]:
            self._image(row)
        for row in answers["holdouts"]:
            self._holdout(row)
        for name in set(answers["tables.offered"]) - set(answers["tables"]):
            self._remove("tables", name)
        self._keep_out_of_features(sorted(named_before - self._named_columns()))
        self._check_columns()

    @contextmanager
    def _field(self, name: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.errors[name] = self._folder.plain(str(error))

    def _check_columns(self) -> None:
        answers = self._answers
        if not answers.one("outcome"):
            self.errors = {"outcome": "Choose the column that is to be predicted."} | self.errors
            self.errors.pop("positive", None)
        for role in ("id", "outcome"):
            if answers.one(role) in answers["clinical"]:
                self.errors["clinical"] = f"'{answers.one(role)}' is the {role}, so it cannot predict. Untick it."
        if not (answers["clinical"] or answers["tables"] or any(answers[f"{r}.used"] for r in answers["images"])):
            self.errors["clinical"] = "There is nothing to predict from. Tick a column here, or use an image."

    def _positive(self, patients: Block) -> None:
        answers = self._answers
        cases, limit = answers["positive"], answers.one("limit")
        if bool(cases) == bool(limit):
            raise InputError("Tick values or give a threshold, not both." if cases else "Say which patients are cases.")
        if limit:
            threshold = tomlkit.inline_table()
            threshold[answers.one("side")] = _number(limit, "Give the threshold as a number, such as 120 or 0.5.")
            if patients.get("positive") != threshold:
                patients["positive"] = threshold
                put(patients, "negative", None)
            return
        column = self._sheet.columns.get(answers.one("outcome"), Column(""))
        others = [level for level, _ in column.levels if level_key(level) not in map(level_key, cases)]
        if column.levels and not others:
            raise InputError("Every value is ticked. Leave the controls' value unticked.")
        if (set(as_texts(patients.get("positive"))), patients.get("outcome")) != (set(cases), answers.one("outcome")):
            patients["positive"] = cases[0] if len(cases) == 1 else cases
            put(patients, "negative", others if len(others) > 1 else None)

    def _image(self, row: str) -> None:
        answers, name = self._answers, self._answers.one(f"{row}.name")
        if not answers[f"{row}.used"]:
            if answers[f"{row}.saved"]:
                self._remove("images", name)
            return
        with self._field(f"{row}.name"):
            if not answers[f"{row}.saved"] and name in blocks_of(self._document, "images"):
                raise InputError(f"Another image is called '{name}'. Choose another name.")
            _require_name(name)
        block = self._block("images", name if f"{row}.name" not in self.errors else row)
        if answers.one(f"{row}.modality") != str(block.get("modality")).lower():
            put(block, "modality", answers.one(f"{row}.modality"))
        for key in ("image", "mask"):
            with self._field(f"{row}.{key}"):
                pattern = answers.one(f"{row}.{key}")
                if not pattern and not (key == "mask" and "mask_from" in block):
                    raise InputError(f"Say where each patient's {key} is.")
                if pattern and pattern != block.get(key):
                    self._require_a_match(pattern)
                put(block, key, pattern)
        label = answers.one(f"{row}.label")
        put(block, "label", int(label) if label.isdecimal() and len(label) < 10 else label)
        for pair in answers[f"{row}.offered"]:
            repeat, _, pattern = pair.partition("=")
            if pair not in answers[f"{row}.repeats"]:
                block.get("repeats", {}).pop(repeat, None)
            elif repeat not in block.get("repeats", {}):
                child(block, "repeats", inline=True)[repeat] = pattern

    def _require_a_match(self, pattern: str) -> None:
        register, names = self._sheet.register, patterns.columns_in(pattern)
        if not names:
            example = f"scans/{{{self._answers.one('id') or 'ID'}}}/ct.nii.gz"
            raise InputError(f"This is the same file for every patient. Put a column in braces, as in {example}.")
        if absent := [name for name in names if name not in register]:
            if all(name in self._sheet.columns for name in absent):
                return  # of a joined table, which only the check matches to the patients
            raise InputError(f"There is no column '{absent[0]}'. {suggestion(absent[0], self._sheet.columns)}")
        rows = zip(*(path_values(register, name, self._answers.one("id")) for name in names), strict=True)
        tried = []
        for values in filter(all, rows):
            tried.append(locate_inside(self._folder, self._place, pattern, dict(zip(names, values, strict=True))))
            if self._folder.has_scan(tried[-1]):
                return
        raise InputError(f"No patient has such a file.{f' The first would be {tried[0]}.' if tried else ''}")

    def _holdout(self, row: str) -> None:
        answers, name, kind = self._answers, self._answers.one(f"{row}.name"), self._answers.one(f"{row}.kind")
        if not answers[f"{row}.used"]:
            self._remove("holdout", name)
            return
        block, given = self._block("holdout", name), answers.one(f"{row}.{kind}")
        if kind != "fraction":
            put(block, "column", answers.one(f"{row}.column"))
            if "column" not in block:
                self.errors[f"{row}.column"] = "Choose a column."
                return
        with self._field(f"{row}.{kind}"):
            if kind == "fraction":
                advice = "Give a percentage from 1 to 99, such as 30."
                if not 1 <= (percent := _number(given.removesuffix("%"), advice)) <= 99:
                    raise InputError(advice)
                put(block, kind, round(percent / 100, 12))
            elif kind == "after":
                put(block, kind, _date_or_number(given))
            elif given:
                put(block, "values", answers[f"{row}.values"])
            else:
                raise InputError("Tick the values of the patients to hold out.")

    def _block(self, section: str, name: str) -> Block:
        return child(child(self._document, section), name)

    def _remove(self, section: str, name: str) -> None:
        if name in blocks_of(self._document, section):
            del self._document[section][name]
            if not self._document[section]:
                del self._document[section]

    def _named_columns(self) -> set[str]:
        patients, rules = self._document["patients"], blocks_of(self._document, "holdout").values()
        named = [*(patients.get(key) for key in (*ONE_COLUMN, "clinical")), *(rule.get("column") for rule in rules)]
        return {name for value in named for name in as_texts(value)}

    def _keep_out_of_features(self, released: list[str]) -> None:
        """Where every other column is a feature, one that was unticked, or was the outcome, must not become one."""
        patients = self._document["patients"]
        for block in blocks_of(self._document, "tables").values():
            if "*" in as_texts(block.get("columns")) and block.get("table") == patients.get("table"):
                present = [name for name in released if name in self._sheet.register]
                put(block, "exclude", list(dict.fromkeys([*as_texts(block.get("exclude")), *present])))


def _require_name(name: str) -> None:
    try:
        TypeAdapter(Name).validate_python(name)
    except ValidationError:
        raise InputError("Give a short name of letters, digits, '_' and '-', such as ct or t2.") from None


def _number(text: str, advice: str) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return int(number) if number.is_integer() and abs(number) < 1e15 else number
    raise InputError(advice)


def _date_or_number(text: str) -> date | float:
    with suppress(ValueError):
        if "-" in text[1:]:
            return date.fromisoformat(text)
    return _number(text, "Write the date as year-month-day, such as 2022-12-31. For a column of numbers, a number.")
