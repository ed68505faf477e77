"""A formula in print: as lines of arithmetic, and as rows that hold every constant."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from radstudy.modelling.formula import Formula, Operation, Summand, Term
from radstudy.report.bedside import term_name
from radstudy.report.document import Row
from radstudy.report.wording import MISSING, constant

_CONSTANT_NAMES = {"scale": ("centre", "spread"), "replace": ("replace_below", "replace_above", "replace_with")}


def equation(name: str, formula: Formula, terms: Sequence[Term]) -> list[str]:
    """One line for each summand of these terms."""
    lines = [f"{name} = {constant(round(formula.intercept, 12))}"]
    for term in terms:
        for summand in term.summands:
            sign = "−" if summand.weight < 0 else "+"
            lines.append(f"  {sign} {constant(abs(summand.weight))} × {_expression(term_name(term), summand)}")
    return lines


def _expression(text: str, summand: Summand) -> str:
    for operation in summand.operations:
        constants = operation.constants
        if operation.kind == "scale":
            centre, spread = constants
            if abs(centre) > 1e-12 * abs(spread):  # less is rounding noise
                text = f"({text} {'+' if centre < 0 else '−'} {_precise(abs(centre), spread)})"
            text += "" if spread == 1 else f" / {constant(spread)}"
        elif operation.kind == "indicators":
            text = f"[{text} is {constants}]"
        elif operation.kind == "replace":
            text = f"tame({text})"
        elif operation.is_clip:
            low, high = constants[0]
            text = f"clip({text}, {_precise(low, high - low)}, {_precise(high, high - low)})"
        elif operation.kind != "fill":
            text = f"{'curve' if operation.kind == 'curve' else 'combat'}({text})"
    return text


def _precise(value: float, spread: float) -> str:
    """A feature such as 0.99991 ± 0.00002 needs more digits than most."""
    ratio = abs(value / spread) if spread else 0
    return constant(value, min(6 + max(math.ceil(math.log10(ratio or 1)) - 1, 0), 17))


def legend(terms: Sequence[Term]) -> str:
    """What the notation in these terms means."""
    used = {
        "clip" if operation.is_clip else operation.kind
        for term in terms
        for summand in term.summands
        for operation in summand.operations
    }
    meanings = {
        "indicators": "A statement in square brackets is 1 when true and 0 when false.",
        "clip": "clip(x, low, high) is x, held between low and high.",
        "replace": "tame(x) is x, or the input's substitute if x lies outside its limits.",
        "curve": "curve(x) joins the input's knots by straight lines, and is flat beyond the first and last.",
        "harmonise": "combat(x) is slope × x + shift, with the constants of the patient's scanner or site.",
    }
    return " ".join(meaning for kind, meaning in meanings.items() if kind in used)


def further_constants(summand: Summand) -> str:
    """Knots, outlier limits and ComBat constants, which are too many for the equation."""
    parts = []
    for operation in summand.operations:
        if operation.kind == "harmonise":
            lines = (f"{batch} ({constant(a, 9)}, {constant(b, 9)})" for batch, (a, b) in operation.constants.items())
            parts.append(f"ComBat (slope, shift): {'; '.join(lines)}.")
        elif operation.kind == "replace":
            low, high, substitute = (_precise(x, np.ptp(operation.constants)) for x in operation.constants)
            parts.append(f"Limits: {low} and {high}; substitute: {substitute}.")
        elif operation.kind == "curve" and not operation.is_clip:
            xs, ys = operation.constants
            knots = (
                f"({_precise(x, xs[-1] - xs[0])},\xa0{constant(round(y, 9))})" for x, y in zip(xs, ys, strict=True)
            )
            parts.append(f"Knots: {' '.join(knots)}.")
    return " ".join(parts)


def if_missing(term: Term, summand: Summand) -> str:
    """What stands in for a gap, in the input's own unit wherever the steps before the filling can be undone."""
    kinds = [operation.kind for operation in summand.operations]
    if term.is_score or "fill" not in kinds:
        return MISSING
    *before, fill = summand.operations[: kinds.index("fill") + 1]
    if any(operation.kind in ("harmonise", "indicators") for operation in before):
        return f"{constant(round(fill.constants, 12))} once transformed"
    if term.input.levels:
        return term.input.levels[int(fill.constants)]
    value = fill.constants
    for _, kind, constants in reversed(before):
        if kind == "scale":
            value = constants[0] + constants[1] * value
        elif kind == "curve":
            value = np.interp(value, constants[1], constants[0])
    return constant(value)


def constant_rows(formula: Formula) -> list[Row]:
    """The intercept, then a row for each summand. Its numbered columns are applied from left to right."""
    summands = [(term, summand) for term in formula.terms for summand in term.summands]
    stages = sorted({operation.stage for _, summand in summands for operation in summand.operations})
    columns: dict[int, dict[str, None]] = {stage: {} for stage in stages}
    rows: list[dict[str, Any]] = [{"input": "(intercept)", "weight": formula.intercept}]
    for term, summand in summands:
        rows.append({"input": term_name(term), "weight": summand.weight})
        for operation in summand.operations:
            named = {f"{stages.index(operation.stage) + 1}_{k}": v for k, v in _named(term, summand, operation).items()}
            columns[operation.stage] |= dict.fromkeys(named)
            rows[-1] |= named
    header = ["input", *(name for stage in stages for name in columns[stage]), "weight"]
    return [{name: row.get(name) for name in header} for row in rows]


def _named(term: Term, summand: Summand, operation: Operation) -> dict[str, Any]:
    constants = operation.constants
    match operation.kind:
        case "fill":
            is_level = term.input.levels and operation is summand.operations[0]
            return {"if_missing": term.input.levels[int(constants)] if is_level else constants}
        case "indicators":
            return {"is_level": constants}
        case "curve":
            knots = enumerate(zip(*constants, strict=True), 1)
            return {f"knot_{axis}{i}": value for i, knot in knots for axis, value in zip("xy", knot, strict=True)}
        case "harmonise":
            pairs = constants.items()
            return {
                f"{name}_{batch}": x for batch, pair in pairs for name, x in zip(("slope", "shift"), pair, strict=True)
            }
    return dict(zip(_CONSTANT_NAMES[operation.kind], constants, strict=True))
