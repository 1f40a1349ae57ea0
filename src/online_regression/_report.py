"""A fit's readings laid out for people, as text and as HTML."""

from __future__ import annotations

from collections.abc import Mapping
from math import isnan
from typing import Any

from online_regression._text import printable

Table = list[list[str]]
_ASSUMPTION = "Inference assumes independent errors of equal variance."


class Summary(str):
    """The report as text. A notebook shows it as HTML."""

    blocks: list[str | Table]

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return "\n".join(_html(block) for block in self.blocks)


def report_of(readings: Mapping[str, float], anova: Any, x_name: str, y_name: str) -> Summary:
    """The report for the results of `to_dict()` and `anova()`."""
    x_name, y_name = printable(str(x_name)), printable(str(y_name))
    shown = {name: _number(value) for name, value in readings.items()}
    size = f"n = {readings['n']}"
    if readings["total_weight"] != readings["n"]:
        size += f", total weight {shown['total_weight']}"
    reason = _why_undefined(readings, x_name, y_name)
    blocks: list[str | Table]
    if isnan(readings["slope"]):
        blocks = [f"No line for {y_name} on {x_name}: {reason}\n{size}"]
    else:
        sign = "-" if readings["slope"] < 0 else "+"
        blocks = [
            f"{y_name} = {shown['intercept']} {sign} {_number(abs(readings['slope']))} * {x_name}\n{size}",
            _coefficients(readings),
            _analysis_of_variance(anova),
            _strength_and_scatter(shown, "W" if readings["total_weight"] != readings["n"] else "N"),
            f"Undefined readings: {reason}\n{_ASSUMPTION}" if reason else _ASSUMPTION,
        ]
    summary = Summary("\n\n".join(block if isinstance(block, str) else _aligned(block) for block in blocks))
    summary.blocks = blocks
    return summary


def _coefficients(readings: Mapping[str, float]) -> Table:
    table = [["", "estimate", "std. error", "t", "p"]]
    for term in ("intercept", "slope"):
        estimate, error, t, p = (readings[term + suffix] for suffix in ("", "_stderr", "_t", "_p_value"))
        table.append([term, _number(estimate), _number(error), _number(t, 4), _probability(p)])
    return table


def _analysis_of_variance(anova: Any) -> Table:
    table = [["", "df", "sum of squares", "mean square", "F", "p"]]
    table += [[name, *map(_number, getattr(anova, name)), "", ""] for name in ("model", "error", "total")]
    table[1][-2:] = _number(anova.f), _probability(anova.p_value)
    return table


def _strength_and_scatter(shown: Mapping[str, str], weight_symbol: str) -> Table:
    return [
        ["correlation r", shown["correlation"]],
        ["r-squared", shown["r_squared"]],
        ["adjusted r-squared", shown["adjusted_r_squared"]],
        ["residual standard error (over N - 2)", shown["residual_stderr"]],
        [f"root mean squared error (over {weight_symbol})", shown["rmse"]],
    ]


def _why_undefined(readings: Mapping[str, float], x_name: str, y_name: str) -> str:
    reasons = (
        (readings["n"] < 2, "a line needs at least two observations."),
        (readings["ss_x"] == 0 and isnan(readings["slope"]), f"{x_name} never varied."),
        (isnan(readings["slope"]) or isnan(readings["ss_total"]), "the spread is beyond the range of floats."),
        (readings["n"] == 2, "two observations leave no degree of freedom for the error."),
        (isnan(readings["ss_error"]), "the error sum was lost to cancellation in the moments that were given."),
        (isnan(readings["residual_stderr"]), "too few recent observations to estimate the noise."),
        (isnan(readings["correlation"]), f"{y_name} never varied."),
        (isnan(readings["intercept_t"]), "the intercept and its standard error are both zero."),
    )
    return next((reason for applies, reason in reasons if applies), "")


def _number(value: float, digits: int = 6) -> str:
    if isinstance(value, int):
        return str(value)
    return "undefined" if isnan(value) else f"{value:.{digits}g}"


def _probability(value: float) -> str:
    return "<1e-300" if value < 1e-300 else _number(value, 3)


def _aligned(table: Table) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in table)
    return "\n".join("  ".join(cells).rstrip() for cells in lines)


def _html(block: str | Table) -> str:
    from html import escape

    if isinstance(block, str):
        # The classes keep a notebook from reading dollar signs in a name as mathematics.
        return '<p class="tex2jax_ignore mathjax_ignore">' + escape(block).replace("\n", "<br>") + "</p>"
    rows = []
    for label, *cells in block:
        tag = "td" if label else "th"
        rows.append(f"<tr><th>{escape(label)}</th>" + "".join(f"<{tag}>{escape(c)}</{tag}>" for c in cells) + "</tr>")
    return "<table>" + "".join(rows) + "</table>"
