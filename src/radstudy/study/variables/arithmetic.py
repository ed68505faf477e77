"""[derived] columns: arithmetic on each patient's own values. A formula is parsed and walked, never executed."""

import ast
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radstudy.base.errors import InputError

MAX_LENGTH = 500

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}
_FUNCTIONS: dict[str, np.ufunc] = {
    "abs": np.abs,
    "exp": np.exp,
    "log": np.log,
    "log10": np.log10,
    "max": np.maximum,
    "min": np.minimum,
    "sqrt": np.sqrt,
}
_NAME = re.compile(r"\{([^{}]+)\}|(?<![\w.])([^\W\d]\w*+)(?!\s*\()")


class Formula:
    """Such as "100 * (late - plain) / {Aorta (HU)}". Braces go round a name with spaces or signs."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.names = tuple(dict.fromkeys(match[1] or match[2] for match in _NAME.finditer(text)))
        plain = _NAME.sub(lambda match: f" _{self.names.index(match[1] or match[2])} ", text).replace("^", "**")
        if len(text) > MAX_LENGTH:
            raise InputError(f"The formula is longer than {MAX_LENGTH} characters. Build it from shorter ones.")
        try:
            self._tree = ast.parse(" ".join(plain.split()), mode="eval").body
        except (SyntaxError, ValueError):
            raise self._not_understood() from None
        if not self.names:
            raise InputError(f"The formula '{text}' uses no column. Name at least one.")
        self.evaluate(dict.fromkeys(self.names, np.ones(1)))

    def evaluate(self, columns: Mapping[str, NDArray[np.float64]]) -> NDArray[np.float64]:
        """NaN where a value is missing or the result is undefined, as after a division by zero."""
        with np.errstate(all="ignore"):
            return self._value(self._tree, [columns[name] for name in self.names])

    def _value(self, node: ast.expr, columns: list[NDArray[np.float64]]) -> Any:
        match node:
            case ast.Constant(value=int() | float() as number) if abs(number) < 1e300:
                return float(number)
            case ast.Name(id=name) if re.fullmatch(r"_\d+", name):
                return columns[int(name[1:])]
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if type(op) in _OPERATORS:
                function, operands = _OPERATORS[type(op)], [left, right]
            case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
                function, operands = _OPERATORS[type(sign)], [operand]
            case ast.Call(ast.Name(id=name), operands, []) if (
                name in _FUNCTIONS and len(operands) == _FUNCTIONS[name].nin
            ):
                function = _FUNCTIONS[name]
            case _:
                raise self._not_understood()
        values = [self._value(operand, columns) for operand in operands]
        result = function(*values)
        return np.where(np.isnan(sum(values)) | np.isinf(result), np.nan, result)

    def _not_understood(self) -> InputError:
        return InputError(
            f"The formula '{self._text}' is not understood. Use numbers, columns, + - * / ^ < <= > >=, brackets and "
            f"{', '.join(_FUNCTIONS)}. Put braces round a column whose name has spaces or signs: {{K+ (min)}}."
        )
