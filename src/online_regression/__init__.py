"""Fit a least-squares line to data that never sits in memory."""

from typing import TYPE_CHECKING, Any

from online_regression._errors import InputError, StateError
from online_regression._kernel import COMPILED
from online_regression._models.decaying import DecayingRegression
from online_regression._models.exact import ExactRegression
from online_regression._models.grouped import GroupedRegression
from online_regression._models.online import OnlineRegression
from online_regression._models.rolling import rolling
from online_regression._models.windowed import WindowedRegression
from online_regression._readings import Fit
from online_regression._results import Anova, AnovaRow, Decomposition, Interval, OriginFit, SlopeTest
from online_regression._storage import from_state, load, save

__version__ = "0.1.0"
__all__ = [
    "COMPILED",
    "Anova",
    "AnovaRow",
    "DecayingRegression",
    "Decomposition",
    "ExactRegression",
    "FileResult",
    "Fit",
    "GroupedRegression",
    "InputError",
    "Interval",
    "OnlineRegression",
    "OriginFit",
    "SlopeTest",
    "StateError",
    "WindowedRegression",
    "fit_files",
    "from_state",
    "load",
    "rolling",
    "save",
]

if TYPE_CHECKING:
    from online_regression._files import FileResult, fit_files
else:

    def __getattr__(name: str) -> Any:
        # The file machinery is loaded on first use, to keep the import quick.
        if name in ("fit_files", "FileResult"):
            from online_regression import _files

            return getattr(_files, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
