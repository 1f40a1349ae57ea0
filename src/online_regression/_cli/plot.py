"""The picture of a fit: the points, the line and its bands above, and the residuals below."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
from matplotlib import dates
from matplotlib.figure import Figure

from online_regression._cli.labels import Labels
from online_regression._cli.output import groups_of, shown
from online_regression._files.options import SECONDS_PER
from online_regression._files.shards import Point
from online_regression._text import printable

MAX_PANELS = 12
_FIRST_DAY, _LAST_DAY = -719_162, 2_932_896.99  # matplotlib's calendar runs from the year 1 to 9999
_LINE, _POINTS, _GUIDE = "#c2410c", "#1f5f99", "#555555"
_STYLE: Any = {
    "text.parse_math": False,  # names from a file are plain text, dollar signs and all
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "timezone": "UTC",
    "font.size": 9,
}


def draw(model: Any, sample: Sequence[Point], labels: Labels, path: str) -> None:
    groups = groups_of(model)
    largest = {key for key, _ in sorted(groups, key=lambda group: -group[1].n)[:MAX_PANELS]}
    panels = [(key, fit) for key, fit in groups if key in largest]
    columns = math.ceil(math.sqrt(len(panels)))
    rows = math.ceil(len(panels) / columns)
    size = (8, 6) if len(panels) == 1 else (5 * columns, 4.2 * rows)
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=size, dpi=130, layout="constrained")
        grid = figure.add_gridspec(2 * rows, columns, height_ratios=[3, 1] * rows)
        for index, (key, fit) in enumerate(panels):
            row, column = divmod(index, columns)
            above = figure.add_subplot(grid[2 * row, column])
            below = figure.add_subplot(grid[2 * row + 1, column], sharex=above)
            points = [(x, y) for _, x, y, its_key in sample if key in (None, its_key)]
            _draw_panel(above, below, fit, points, labels)
            above.set_title(_title(fit, len(points), key, labels))
        entries = {name: handle for axes in figure.axes for handle, name in _legend_of(axes)}
        figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=4, frameon=False)
        if len(panels) < len(groups):
            figure.suptitle(f"The {len(panels)} largest of {len(groups):,} groups")
        figure.savefig(path)


def _legend_of(axes: Any) -> list[tuple[Any, str]]:
    return list(zip(*axes.get_legend_handles_labels(), strict=True))


def _title(fit: Any, points: int, key: str | None, labels: Labels) -> str:
    per = f" per {labels.x_unit}" if labels.x_unit else ""
    sampled = f" ({points:,} shown)" if points < fit.n else ""
    heading = "" if key is None else f"{shown(labels.by)} = {shown(key)}\n"
    return f"{heading}slope {shown(fit.slope, 4)}{per},  r² {shown(fit.r_squared, 3)},  n {fit.n:,}{sampled}"


def _draw_panel(above: Any, below: Any, fit: Any, points: list[tuple[Any, Any]], labels: Labels) -> None:
    def placed(xs: Sequence[float]) -> list[float]:
        """Matplotlib counts dates in days."""
        return [x * SECONDS_PER[labels.x_unit] / 86_400 for x in xs] if labels.x_unit else list(xs)

    xs, ys = [float(x) for x, _ in points], [float(y) for _, y in points]
    size, opacity = (20, 0.85) if len(points) < 300 else (6, 0.5)
    dots = {"s": size, "alpha": opacity, "color": _POINTS}
    above.scatter(placed(xs), ys, linewidths=0, zorder=3, **dots)
    below.scatter(placed(xs), [fit.residual(x, y) for x, y in points], linewidths=0, zorder=3, **dots)
    above.axhline(fit.mean_y, color=_GUIDE, linestyle="--", linewidth=1, label="mean of y")
    below.axhline(0, color=_LINE, linewidth=1)
    if not math.isnan(fit.slope):
        low, high = (min(xs), max(xs)) if len(xs) > 1 else (fit.mean_x - fit.std_x, fit.mean_x + fit.std_x)
        steps = [low + (high - low) * step / 100 for step in range(101)]
        above.plot(placed(steps), [fit.predict(x) for x in steps], color=_LINE, zorder=4, label="fitted line")
        prediction = "95% prediction band" + " (weight 1)" * bool(labels.weight)
        bands = ((fit.mean_interval, 0.28, "95% confidence band"), (fit.prediction_interval, 0.1, prediction))
        for interval, alpha, name in bands:
            lows, highs = zip(*(interval(x, 0.95) for x in steps), strict=True)
            above.fill_between(placed(steps), lows, highs, color=_LINE, alpha=alpha, linewidth=0, label=name)
    below.margins(y=0.15)
    if labels.x_unit:
        left, right = below.get_xlim()
        below.set_xlim(max(left, _FIRST_DAY), min(right, _LAST_DAY))
        locator = dates.AutoDateLocator()
        below.xaxis.set(major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator))
    above.tick_params(labelbottom=False)
    above.set_ylabel(printable(labels.axes[1]))
    below.set(xlabel=printable(labels.x or "x"), ylabel="residual")
