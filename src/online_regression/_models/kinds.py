"""The models of one line, by the name under which each is stored."""

from online_regression._models.base import Model
from online_regression._models.decaying import DecayingRegression
from online_regression._models.exact import ExactRegression
from online_regression._models.online import OnlineRegression
from online_regression._models.windowed import WindowedRegression

KINDS: dict[str, type[Model]] = {
    cls._KIND: cls for cls in (OnlineRegression, WindowedRegression, DecayingRegression, ExactRegression)
}
