"""Figures: from a result to a Vega-Lite chart."""

from importlib import import_module
from typing import Any

from firth._core.errors import InputError
from firth.plots.figure import Figure


def plot(result: Any) -> Figure:
    """The figure of a result. It shows in a notebook, and `save` writes it to a file."""
    package = type(result).__module__.removeprefix("firth.").partition(".")[0]
    if package in ("lm", "vectors", "hmm"):
        for kind, draw in import_module(f"firth.plots.{package}").FIGURES.items():
            if isinstance(result, kind):
                figure: Figure = draw(result)
                return figure
    raise InputError(
        f"There is no figure for a {type(result).__name__}. The manual names the results that have "
        "one."
    )
