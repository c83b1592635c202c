"""Figures of language models."""

import math
from collections.abc import Callable
from typing import Any

from firth.lm.comparison import Comparison
from firth.plots.figure import Figure


def comparison(result: Comparison) -> Figure:
    """Held-out perplexity by order, a line for each estimator."""
    finite = [trial for trial in result.trials if math.isfinite(trial.perplexity)]
    notes = [
        f"On {result.held_out_tokens:,} held-out tokens, with one vocabulary. Lower is better."
    ]
    infinite = dict.fromkeys(trial.smoothing for trial in result.trials if trial.zero)
    if infinite:
        notes.append(
            f"Not drawn where infinite, because a token had no probability: {', '.join(infinite)}."
        )
    if result.note:
        notes.append(result.note.capitalize() + ".")
    worst_first = [t.smoothing for t in sorted(finite, key=lambda t: (-t.order, -t.perplexity))]
    series = {
        "field": "smoothing",
        "type": "nominal",
        "scale": {"domain": list(dict.fromkeys(worst_first))},
        "title": "Smoothing",
    }
    return Figure.of(
        "Perplexity by order and smoothing",
        notes,
        data={"values": [trial._asdict() for trial in finite]},
        width=460,
        height=360,
        encoding={
            "x": {"field": "order", "type": "ordinal", "title": "Order", "axis": {"labelAngle": 0}},
            "y": {
                "field": "perplexity",
                "type": "quantitative",
                "title": "Perplexity (log scale)",
                "scale": {"type": "log", "nice": False, "padding": 12},
            },
            "color": series,
        },
        layer=[
            {"mark": "line"},
            {
                "mark": {"type": "point", "filled": True, "size": 70, "opacity": 1},
                "encoding": {"shape": series},
            },
        ],
    )


FIGURES: dict[type, Callable[[Any], Figure]] = {Comparison: comparison}
