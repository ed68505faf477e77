"""The offline calculator: a form whose script evaluates the same formula as the nomogram."""

import math
from pathlib import Path
from typing import Any

from radstudy.modelling.formula import Term
from radstudy.modelling.model import Model
from radstudy.report.bedside import bedside_formula, term_name, training_range
from radstudy.report.pages import write_page
from radstudy.report.wording import constant


def write_calculator(
    model: Model,
    path: Path,
    *,
    classes: tuple[str, str],
    event: str,
    synthetic: bool,
    prevalence: float | None,
    nomogram: str | None,
) -> None:
    """`classes` names a control and a case, and `event` completes "Probability of".

    `prevalence` is the study's stated one, which the form starts with. `nomogram` is an SVG.
    """
    formula = bedside_formula(model)
    gap_then_levels = [[math.nan, *range(len(term.input.levels))] for term in formula.terms]
    terms = [
        _form_field(term, effects.tolist(), least)
        for term, effects, least in zip(
            formula.terms, formula.effects_at(gap_then_levels), formula.scale.least, strict=True
        )
    ]
    numbers = {
        "intercept": formula.intercept,
        "pointsPerLogOdds": formula.scale.per_log_odds,
        "prevalence": model.prevalence,
        "cutoff": model.cutoff,
        "classes": classes,
        "terms": terms,
    }
    title = f"Probability of {event}"
    write_page(
        "calculator.html",
        path,
        title=title,
        name=model.name,
        model=numbers,
        synthetic=synthetic,
        stated=constant(100 * prevalence, 12) if prevalence else "",
        nomogram=nomogram,
    )


def _form_field(term: Term, effects: list[float], least: float) -> dict[str, Any]:
    entry, summand = term.input, term.summands[0]
    field = {
        "name": term_name(term),
        "scoreOf": entry.name if term.is_score else None,
        "least": least,
        "ifBlank": None if term.is_score or math.isnan(effects[0]) else effects[0],
        "levels": entry.levels,
    }
    if entry.levels:
        return field | {"effects": effects[1:]}
    return field | {
        "range": [entry.low, entry.high],
        "hint": training_range(term),
        "operations": [[step.kind, step.constants] for step in summand.operations if step.kind != "fill"],
        "weight": summand.weight,
    }
