"""The formula that the nomogram and the calculator show."""

from scipy.special import logit

from radstudy.modelling.formula import Formula, Term, has_formula
from radstudy.modelling.model import Model
from radstudy.report.wording import between, constant, score_name

MOST_AXES = 40


def bedside_formula(model: Model) -> Formula:
    """The model's own formula if it can be worked by hand; otherwise its score, from `predict`, is the one input."""
    if has_formula(model):
        formula = Formula.of(model)
        if len(formula.terms) <= MOST_AXES and not formula.batches:
            return formula
    return Formula.of_score(model, float(logit(0.01)), float(logit(0.99)))


def term_name(term: Term) -> str:
    return score_name(term.input.name) if term.is_score else term.input.name


def training_range(term: Term) -> str:
    """Of a number. Its ends are rounded already, except where a score was moved by its centre."""
    assert term.input.low is not None and term.input.high is not None
    return between(*(constant(round(end, 2) if term.is_score else end) for end in (term.input.low, term.input.high)))
