"""The first screen: what to quote, what radiomics adds, and what should worry the reader."""

import math
import re

from radstudy.evaluation.results import RESAMPLED, TRAINING, VOLUME, AddedValue
from radstudy.modelling.evidence import Note
from radstudy.report.document import Block, Bullets, Paragraph, Section, See, Strong, Table, Text
from radstudy.report.material import Material
from radstudy.report.wording import (
    RESEARCH_ONLY,
    SYNTHETIC,
    count,
    fixed,
    interval,
    model_name,
    model_title,
    p_is,
    percent,
    with_ci,
)

_NO_VOLUME = "There was no measure of the lesion's volume to compare with."
_VERDICTS = {"better": "Yes.", "worse": "No, it did worse.", "unclear": "Not shown."}


def summary(material: Material) -> Section:
    found = material.evaluation.summary
    blocks: list[Block] = [Paragraph(SYNTHETIC, "notice")] if material.study.synthetic else []
    blocks += [Paragraph(RESEARCH_ONLY, "notice"), Paragraph(_headline(material)), Paragraph(_in_practice(material))]
    blocks += [Paragraph(_added_value(each)) for each in found.added_value]
    compared = {each.baseline for each in found.added_value}
    if "radiomic" in material.models and VOLUME not in compared and found.quoted.cohort != TRAINING:
        blocks.append(Paragraph((Strong("Does radiomics beat lesion volume alone? Not tested. "), _NO_VOLUME)))
    if worries := list(dict.fromkeys((*found.worries, *material.checked.warnings))):
        blocks += [Paragraph([Strong("What should worry you")]), Bullets(worries)]
    if omissions := _omissions(material):
        blocks += [Paragraph([Strong("What was left out")]), Bullets(omissions)]
    return Section("Summary", [*blocks, _at_a_glance(material)])


def _headline(material: Material) -> Text:
    found = material.evaluation.summary
    quoted = found.quoted
    if math.isnan(quoted.auc.value):
        return (Strong(f"There is no AUC {material.where(quoted.cohort)}. "), quoted.note)
    lead = "Apparent figure only" if quoted.cohort == TRAINING else "The figure to quote"
    return (
        Strong(f"{lead}: AUC {with_ci(quoted.auc)}. "),
        f"This is how well the {model_name(quoted.model)} model told cases ({material.event}) from controls "
        f"{material.where(quoted.cohort)}, among {count(quoted.n, 'patient')} with {count(quoted.events, 'case')}. "
        f"An AUC of 0.5 is guessing, and 1 is perfect. {found.why} {quoted.note}".rstrip(),
    )


def _in_practice(material: Material) -> Text:
    quoted = material.evaluation.summary.quoted
    if not material.final.inputs:
        return (
            Strong("No signature. "),
            "The model kept no predictor, so it gives every patient the same probability.",
        )
    sensitivity, specificity = (quoted.measures[name].value for name in ("sensitivity", "specificity"))
    value = "" if quoted.cohort == RESAMPLED else f" a probability of {fixed(quoted.cutoff, 3)},"  # each has its own
    return (
        f"At its cut-off,{value} the model found {percent(sensitivity)} of the cases "
        f"and cleared {percent(specificity)} of the controls (",
        See("performance"),
        ").",
    )


def _added_value(added: AddedValue) -> Text:
    verb, baseline = (
        ("beat", "lesion volume alone") if added.baseline == VOLUME else ("add to", f"the {added.baseline} model")
    )
    doubt = " The difference could be chance." if added.verdict == "unclear" else ""
    if added.verdict == "better" and added.baseline_auc < 0.5:
        doubt = f" Here {baseline} did worse than guessing, which inflates the difference."
    return (
        Strong(f"Does radiomics {verb} {baseline}? {_VERDICTS[added.verdict]} "),
        f"The {model_name(added.model)} model had an AUC of {fixed(added.model_auc)}, against "
        f"{fixed(added.baseline_auc)}: a difference of {with_ci(added.difference, 3)}, "
        f"{p_is(added.difference.p)}.{doubt}",
    )


def _omissions(material: Material) -> list[str]:
    models = [f"The {model_name(name)} model was left out. {why}" for name, why in material.left_out.items()]
    steps = [note.text for _, note in material.evidence(Note) if re.search("was (left out|dropped)", note.text)]
    return list(dict.fromkeys((*models, *steps)))


def _at_a_glance(material: Material) -> Table:
    quoted = material.evaluation.summary.quoted
    results = material.results(material.main_models)
    rows: list[list[Text]] = []
    for cohort, by_model in results.items():
        first = next(iter(by_model.values()))
        aucs = [
            [Strong(interval(each.auc))]
            if (each.model, each.cohort) == (quoted.model, quoted.cohort)
            else interval(each.auc)
            for each in by_model.values()
        ]
        rows.append([cohort, f"{first.n:,} ({first.events:,})", *aucs])
    note = "The summary quotes the figure in bold."
    if material.trained:
        note += (
            " An apparent figure comes from the very patients that the model was fitted to, so it flatters the model."
        )
    if RESAMPLED in material.evaluation.cohorts:
        tested = material.evaluation.results[quoted.model, RESAMPLED].n
        if untested := material.evaluation.flow.cohorts[0].n - tested:
            note += f" No resample happened to test {count(untested, 'training patient')}."
    header = ["Cohort", "Patients (cases)", *(f"{model_title(name)} model" for name in material.main_models)]
    return Table("summary", "AUC with its 95% confidence interval (CI).", header, rows, note)
