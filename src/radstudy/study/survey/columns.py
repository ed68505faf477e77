"""Guesses what each column of a table is for, from its header and its values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from radstudy.base.errors import InputError
from radstudy.io.tables.cells import Cells, level_key, sorted_levels
from radstudy.io.tables.dates import looks_like_dates
from radstudy.study.checks.values import outcome_lookalikes
from radstudy.study.patients.register import Register
from radstudy.study.problems import Problems
from radstudy.study.variables.columns import IMAGE_FEATURE, MAX_LEVELS, METADATA, Values, matcher, read_values
from radstudy.study.variables.descriptors import summarise

Use = Literal["clinical", "feature", "date", "site", "other"]

_MOST_CLINICAL = 100  # with more numeric columns than this, they are taken for extracted features


def _any_of(words: str, chinese: str = "") -> re.Pattern[str]:
    return re.compile("|".join([rf"\b(?:{'|'.join(words.split())})\b", *chinese.split()]))


_ID = _any_of(r"id ids \w{1,9}[^aeiouylr]id caseid patients? case subject pid number no nr code", "编号 序号")
_PERSONAL = _any_of(
    r"ids? uid mrn nhs ssn accession record chart passport insurance \w*name nom nombre initials phone tel mobile "
    r"e?mail address zip postcode (?:patient|case|subject|hospital|admission|study|exam)\s?(?:id|no|nr|number|code) "
    r"^number$ ^no$ ^index$",
    "姓名 号 电话 地址 身份证",
)
_DATE = _any_of(
    r"\w*date(?<!candidate) \w*datum fecha dob birth\w* born ^year$", "日期 时间$(?<!原时间)(?<!酶时间) 出生"
)
_SITE = _any_of(
    r"cent(?:re|er) ^site$ institution hospital cohort scanner manufacturer vendor batch kernel kvp tesla slices? "
    r"pixel voxel spacing",
    "中心 医院 设备",
)
_OUTCOME = _any_of(
    r"outcome label target class y malignan\w* benign diagnosis status events? respon\w* recurr\w* relapse \w*mets? "
    r"metasta\w* death dead died surv\w* \w*survival mutat\w* dominant patholog\w*",
    "结局 诊断 转归 出院 复发 死亡 良恶",
)
_LATER = _any_of(
    r"outcome surv\w* \w*survival os pfs dfs death dead\w* died recurr\w* relapse follow\w* respon\w* ^status ^time "
    r"last treatment therapy surgery adjuvant post\s?op\w* logit predict\w* probability verif\w*",
    "随访 复发 死亡 术后 出院 生存",
)
_BIRTH = _any_of(r"dob birth\w* born geburt\w*", "出生")
_BODY = _any_of("age sex gender weight height bmi", "年龄 性别")
_SEX = _any_of("sex gender", "性别")


@dataclass(frozen=True)
class Finding:
    name: str
    use: Use
    remark: str = ""  # a clinical column's values, or why a column is no predictor


def words_of(text: str) -> str:
    """In lower case, with spaces between the words of "PatientID" or "patient_id"."""
    return " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))).casefold()


def id_candidates(register: Register, headers: Sequence[str]) -> list[str]:
    """Columns that tell the rows apart, the likeliest first. A name is never one: ids appear in the outputs."""
    ranked = []
    for place, header in enumerate(headers):
        words = words_of(header)
        if (place == 0 or _ID.search(words)) and not re.search("name|姓名", words):
            cells = register.cells(header)
            texts = [text for text in cells.texts if text]
            measured = cells.is_numeric and (not _ID.search(words) or any(re.search(r"[.,]\d*[1-9]", t) for t in texts))
            if len(set(texts)) == len(texts) > len(register) / 2 and not measured and not looks_like_dates(cells):
                ranked.append((not _ID.search(words), place, header))
    return [header for *_, header in sorted(ranked)]


def outcome_candidates(register: Register, headers: Sequence[str]) -> list[str]:
    """Columns with two values, the likeliest first."""
    ranked = []
    for place, header in enumerate(headers):
        cells, words = register.cells(header), words_of(header)
        if len(set(cells.texts)) <= 12 and not (_SEX.search(words) or IMAGE_FEATURE.search(header)):
            labels = cells.labels()
            if len(sorted_levels(labels)) == 2 and labels.count("") < len(labels) / 2:
                plain = words in ("outcome", "label", "target", "class", "y")
                ranked.append((not plain, not _OUTCOME.search(words), bool(_SITE.search(words)), place, header))
    return [header for *_, header in sorted(ranked)]


def sort_columns(register: Register, headers: Sequence[str], outcome: str | None) -> list[Finding]:
    findings: dict[str, Finding] = {}
    usable: dict[str, Values] = {}
    is_metadata = matcher(METADATA)
    for header in (header for header in headers if not is_metadata(header)):
        found = _read(register.cells(header))
        if isinstance(found, Finding):
            findings[header] = found
        else:
            usable[header] = found
    labels = np.array([level_key(label) for label in register.cells(outcome).labels()] if outcome else [])
    if len(levels := set(labels.tolist()) - {""}) == 2:
        known = labels != ""
        suspects = {name: values for name, values in usable.items() if not IMAGE_FEATURE.search(name)}
        columns = {name: Values(values.numbers[known], values.levels) for name, values in suspects.items()}
        for name in outcome_lookalikes(columns, labels[known] == max(levels)):
            findings[name] = Finding(name, "other", "it gives the outcome away")
    plain = [name for name, values in usable.items() if not values.levels and not IMAGE_FEATURE.search(name)]
    for name in usable.keys() - findings.keys():
        if not usable[name].levels and (
            IMAGE_FEATURE.search(name) or (len(plain) > _MOST_CLINICAL and not _BODY.search(words_of(name)))
        ):
            findings[name] = Finding(name, "feature")
        else:
            summary = summarise(register.cells(name), "clinical")
            findings[name] = Finding(
                name, "clinical", summary.values + f"; {summary.missing} missing" * bool(summary.missing)
            )
    return [findings[header] for header in headers if header in findings]


def _read(cells: Cells) -> Values | Finding:
    """The column's values, or why it is no predictor."""
    name = cells.name
    words = "" if IMAGE_FEATURE.search(name) else words_of(name)
    if _LATER.search(words):
        return Finding(name, "other", "it may only be known after the scan")
    if (dated := words and looks_like_dates(cells)) or _DATE.search(words):
        return Finding(name, "date" if dated and not _BIRTH.search(words) else "other", "a date")
    if _SITE.search(words):
        few = 1 < len(set(cells.texts)) <= MAX_LEVELS
        return Finding(name, "site" if few else "other", "it describes the scan or the centre")
    if _PERSONAL.search(words):
        return Finding(name, "other", "a name or a record number")
    try:
        values = read_values(cells, False, Problems())
    except InputError:
        return Finding(
            name, "other", "a cell is no number" if cells.is_numeric and any(cells.texts) else "text, or empty"
        )
    known = values.numbers[~np.isnan(values.numbers)]
    if words and _is_record_number(known):
        return Finding(name, "other", "it looks like a record number or a date")
    if words and len(known) < len(cells.texts) / 2:
        return Finding(name, "other", "mostly missing")
    return Finding(name, "other", "the same for everyone") if words and np.ptp(known) == 0 else values


def _is_record_number(known: np.ndarray) -> bool:
    """Whole numbers that count the rows, or that are all long and of much the same length."""
    if len(known) < 5 or (known != np.round(known)).any() or len(np.unique(known)) < 0.8 * len(known):
        return False
    serial_dates = known.min() >= 10_000 and known.max() < 50_000
    return bool((np.diff(known) > 0).all() or serial_dates or 10_000 <= known.min() > known.max() / 10)
