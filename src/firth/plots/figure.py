"""A chart, and the files that it can be saved as. No browser or network is needed."""

import html
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from firth._core.errors import one_of
from firth._core.files import PathLike, check_output, writing

FORMATS = (".svg", ".png", ".html", ".json")
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#888888"]

_STYLE = {
    "view": {"stroke": None},
    "axis": {"gridColor": "#e8e8e8", "labelFontSize": 12, "titleFontSize": 12},
    "legend": {"labelFontSize": 12, "titleFontSize": 12, "labelLimit": 320},
    "header": {"labelFontSize": 12, "titleFontSize": 12},
    "title": {
        "anchor": "start",
        "fontSize": 16,
        "subtitleFontSize": 12,
        "subtitleColor": "#555",
        "offset": 14,
    },
    "range": {"category": COLOURS},
}


@dataclass(frozen=True, repr=False)
class Figure:
    """`spec` is the Vega-Lite specification, with its data."""

    spec: dict[str, Any]

    @classmethod
    def of(cls, title: str, notes: list[str], **chart: Any) -> "Figure":
        schema = "https://vega.github.io/schema/vega-lite/v5.json"
        heading = {"text": title, "subtitle": notes}
        return cls({"$schema": schema, "title": heading, "config": _STYLE, "padding": 16, **chart})

    def save(self, path: PathLike) -> None:
        """Write .svg, .png, a self-contained .html page, or the specification as .json."""
        import vl_convert

        kind = check_figure_output(path)
        if kind == ".png":
            data = vl_convert.vegalite_to_png(self.spec, scale=2)
        elif kind == ".json":
            data = json.dumps(self.spec, indent=1).encode()
        else:
            title = html.escape(self.spec["title"]["text"])
            page = f'<!doctype html>\n<meta charset="utf-8">\n<title>{title}</title>\n'
            data = (page * (kind == ".html") + self._repr_svg_()).encode()
        with writing(path) as file:
            file.write(data)

    def _repr_svg_(self) -> str:
        import vl_convert

        return vl_convert.vegalite_to_svg(self.spec)

    def __repr__(self) -> str:
        return f"<Figure: {self.spec['title']['text']}>"


def check_figure_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> str:
    """Refuse, before any slow work, a name that a figure cannot be saved under."""
    check_output(path, inputs)
    return one_of("The figure's file ending", Path(path).suffix.lower(), FORMATS)
