"""Figures: from a result to a Vega-Lite chart."""

from importlib import import_module
from inspect import signature
from typing import Any

from firth._core.errors import InputError
from firth.plots.figure import Figure

_MODULES = {
    "lm": ["lm"],
    "vectors": ["vectors"],
    "hmm": ["hmm"],
    "analysis": ["analysis", "scatter"],
}


def plot(result: Any, **options: Any) -> Figure:
    """The figure of a result. It shows in a notebook, and `save` writes it to a file.

    cloud=True draws terms as a word cloud. Scatter plots take `labels`, the kinds of point to name,
    and in three dimensions the angles `turn` and `tilt`.
    """
    package = type(result).__module__.removeprefix("firth.").partition(".")[0]
    for module in _MODULES.get(package, ()):
        for kind, draw in import_module(f"firth.plots.{module}").FIGURES.items():
            if isinstance(result, kind):
                for option in options.keys() - signature(draw).parameters.keys():
                    raise InputError(f"The figure of a {kind.__name__} has no {option}. Drop it.")
                figure: Figure = draw(result, **options)
                return figure
    raise InputError(
        f"There is no figure for a {type(result).__name__}. The manual names the results that have "
        "one."
    )
