"""What the models are: their inputs, formulas and nomogram."""

import math
from collections.abc import Sequence
from functools import partial

from radstudy.modelling.formula import Formula, Summand, Term, has_formula
from radstudy.modelling.model import Model
from radstudy.report import equations
from radstudy.report.bedside import bedside_formula, term_name, training_range
from radstudy.report.document import Aside, Block, Equation, Figure, Paragraph, Section, See, Table, section
from radstudy.report.figures.fitting import bars
from radstudy.report.figures.nomogram import nomogram
from radstudy.report.material import Material
from radstudy.report.sections.odds import odds_ratios
from radstudy.report.wording import (
    MISSING,
    constant,
    count,
    fixed,
    key,
    learner_name,
    model_name,
    score_name,
    series,
)

_WHOLE, _BRIEF = 30, 12  # a formula of more terms than the first is printed as that many of its strongest


def final_model(material: Material) -> Section | None:
    model = material.final
    return section(
        f"The {model_name(model.name)} model",
        Paragraph(_description(model)),
        _nomogram(material),
        *_formula(model, "Log-odds"),
        odds_ratios(material),
    )


def scores(material: Material) -> list[Section | None]:
    """The models whose scores the final one takes, or would have taken."""
    return [
        section(f"The {score_name(model.name)}", Paragraph(_description(model)), *_formula(model), _weights(model))
        for model in _scores(material)
    ]


def formulas(material: Material) -> Section | None:
    """The terms of the models in the results, then the other models."""
    main = [material.final, *_scores(material)]
    blocks: list[Block | None] = [_terms(model) for model in main]
    shown = {material.fitted_as(model.name) for model in main}
    for name, model in material.models.items():
        if material.fitted_as(name) not in shown:
            blocks += [Paragraph(_description(model)), *_formula(model, "Log-odds"), _terms(model)]
    return section("Formulas in full", *blocks)


def _scores(material: Material) -> list[Model]:
    named = {model.name: model for model in material.final.parts}
    if "radiomic" in material.models and material.final.name != "radiomic":
        named["radiomic"] = material.models["radiomic"]
    return list(named.values())


def _description(model: Model) -> str:
    name = model_name(model.name)
    if not model.inputs:
        return f"The {name} model has no signature: it kept no predictor, and gives every patient the same score."
    parts = {part.name for part in model.parts}
    names = [f"the {score_name(entry.name)}" if entry.name in parts else entry.name for entry in model.inputs]
    listed = len("".join(names)) <= 150 or not has_formula(model)  # otherwise the formula names them
    inputs = count(len(names), "input") + (f": {series(names, _WHOLE)}" if listed else "")
    text = f"The {name} model ({learner_name(model.learner, capitalised=False)}) has {inputs}."
    if len(names) == 1 and parts and has_formula(model):
        text += " It only recalibrates that score, so the two rank patients alike."
    text += f" A probability of {fixed(model.cutoff, 3)} or more is classed as a case."
    if not has_formula(model):
        text += " Its learner has no formula to print, so radstudy predict computes its score from the model file."
    return text


def _nomogram(material: Material) -> Figure | None:
    model = material.final
    terms = bedside_formula(model).terms
    note = "Read each input's points on the top axis, add them up, and read the probability under the total."
    for term in terms:
        if term.is_score:
            note += f" The {term_name(term)} is the score that radstudy predict gives with the {term.input.name} model."
    if any(term.is_curved for term in terms):
        note += " On an uneven axis, a value beyond an end counts as that end, and readings between labels are rough."
    note += f" The cut-off is {fixed(model.cutoff, 3)}. For an exact figure, use calculator.html."
    draw = partial(nomogram, model, None, material.event)
    return Figure("nomogram", f"Nomogram of the {model_name(model.name)} model.", draw, note) if terms else None


def _printed(model: Model) -> tuple[Formula, list[Term]] | None:
    """The model's formula, and those of its terms that the page has room for."""
    if not (has_formula(model) and model.inputs):
        return None
    formula = Formula.of(model)
    if len(formula.terms) <= _WHOLE:
        return formula, list(formula.terms)
    return formula, [term for term, _ in _strongest(formula)[0][:_BRIEF]]


def _formula(model: Model, name: str = "") -> list[Block]:
    """With no `name`, the result is called the model's score, and is not turned into a probability."""
    if not (printed := _printed(model)):
        return []
    (formula, terms), table = printed, key("formula", model.name)
    lines = equations.equation(name or score_name(model.name), formula, terms)
    if rest := len(formula.terms) - len(terms):
        lines.append(f"  + {count(rest, 'weaker term')}, all in tables/{table}.csv")
    if name:
        lines.append(f"Probability = 1 / (1 + exp(−{name.lower()}))")
    lead = ("The formula is below, and ", See(table), f" has the other constants. {equations.legend(terms)}".rstrip())
    return [Paragraph(lead), Equation(lines)]


def _terms(model: Model) -> Table | None:
    if not (printed := _printed(model)):
        return None
    formula, terms = printed
    whole = len(terms) == len(formula.terms)
    rows: list[Sequence[str]] = []
    for term in terms:
        for summand in term.summands:
            rows.append(_term_cells(term, summand))
            if whole and (further := equations.further_constants(summand)):
                rows.append(Aside(further))
    header = ["Input", "Weight", "Training range", "If missing"]
    which = "" if whole else f": the {len(terms)} strongest of {len(formula.terms):,}"
    caption = f"Terms of the {model_name(model.name)} model{which}."
    note = "The CSV file has every term with all its constants, unrounded. Apply its numbered columns in order."
    return Table(key("formula", model.name), caption, header, rows, note, equations.constant_rows(formula))


def _term_cells(term: Term, summand: Summand) -> list[str]:
    gap = equations.if_missing(term, summand)
    if summand.level is not None:
        return [f"{term.input.name}: {summand.level}", constant(summand.weight), MISSING, gap]
    return [term_name(term), constant(summand.weight), training_range(term), gap]


def _strongest(formula: Formula) -> tuple[list[tuple[Term, float]], str]:
    """Each term with its signed strength, strongest first, and what the strength is."""
    if all(term.is_standardised for term in formula.terms):
        sizes = [max((summand.weight for summand in term.summands), key=abs) for term in formula.terms]
        measure = "Coefficient of the standardised input"
    else:
        sizes = [math.copysign(e.max() - e.min(), e[-1] - e[0]) for e in formula.end_effects]
        measure = "Change in log-odds over the input's range"
    return sorted(zip(formula.terms, sizes, strict=True), key=lambda pair: -abs(pair[1])), measure


def _weights(model: Model, most: int = 20) -> Figure | None:
    if not has_formula(model) or len(model.inputs) < 2:
        return None
    ranked, measure = _strongest(Formula.of(model))
    shown = sorted(ranked[:most], key=lambda pair: -pair[1])
    draw = partial(bars, [term_name(term) for term, _ in shown], [size for _, size in shown], measure)
    which = f"the {most} strongest of the {len(ranked):,}" if len(ranked) > most else "the"
    caption = f"Weights of {which} features in the {score_name(model.name)}."
    return Figure(key("coefficients", model.name), caption, draw, "A bar to the right raises the probability.")
