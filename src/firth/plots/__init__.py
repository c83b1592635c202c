"""Figures: from a result to a Vega-Lite chart."""

from typing import Any

from firth._core.errors import InputError
from firth.plots.figure import Figure


def plot(result: Any) -> Figure:
    """The figure of a result. It shows in a notebook, and `save` writes it to a file."""
    from firth.plots import lm, vectors

    for kind, draw in (lm.FIGURES | vectors.FIGURES).items():
        if isinstance(result, kind):
            return draw(result)
    raise InputError(
        f"There is no figure for a {type(result).__name__}. "
        "Plot the result of compare, diagnose, stability or study."
    )
