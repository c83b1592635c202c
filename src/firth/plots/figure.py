"""A chart, and the files that it can be saved as. No browser or network is needed."""

import functools
import html
import json
import re
import subprocess
import sys
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from firth._core.errors import InputError, one_of
from firth._core.files import PathLike, check_output, writing
from firth._core.results import Table

FORMATS = (".svg", ".png", ".html", ".csv", ".json")
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#888888"]

_BUNDLING = threading.Lock()
_RARER_SCRIPT = re.compile("[\u0530-\u1dff\u2070-\U0010ffff]")
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_STYLE = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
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
    table: Table[Any] | None = None

    @classmethod
    def of(
        cls, title: str, notes: list[str], table: Table[Any] | None = None, **chart: Any
    ) -> "Figure":
        schema = "https://vega.github.io/schema/vega-lite/v6.json"
        heading = {"text": title, "subtitle": notes}
        spec = {"$schema": schema, "title": heading, "config": _STYLE, "padding": 16, **chart}
        return cls(_printable(spec), table)

    @property
    def data(self) -> Table[Any]:
        """The rows that the figure is drawn from."""
        if self.table is not None:
            return self.table
        rows = self.spec.get("data", {}).get("values", [])
        columns = list(dict.fromkeys(key for row in rows for key in row))
        return Table((tuple(map(row.get, columns)) for row in rows), columns)

    def save(self, path: PathLike) -> None:
        """Write .svg, .png, a self-contained .html page, the data as .csv, or the
        specification as .json.
        """
        if (kind := check_figure_output(path)) == ".csv":
            return self.data.save(path)
        data = self.render(kind)
        with writing(path) as file:
            file.write(data)

    def render(self, kind: str) -> bytes:
        """The content of a file with this ending."""
        if kind == ".json":
            return json.dumps(self.spec, indent=1).encode()
        if kind == ".png":
            return self._renderer().vegalite_to_png(self.spec, scale=2)  # type: ignore[no-any-return]
        if kind == ".svg":
            return self._repr_svg_().encode()
        title = html.escape(self.spec["title"]["text"])
        page = f'<!doctype html>\n<meta charset="utf-8">\n<title>{title}</title>\n'
        if not any("params" in part for part in (self.spec, *self.spec.get("layer", ()))):
            return (page + self._repr_svg_()).encode()
        spec = json.dumps(self.spec).replace("<", r"\u003c")
        script = f"{browser_code()}\ndrawChart(document.querySelector('main'), {spec});"
        page += '<main style="font-family: sans-serif"></main>\n'
        return f'{page}<script type="module">{script}</script>\n'.encode()

    def _renderer(self) -> Any:
        import vl_convert

        if _RARER_SCRIPT.search(json.dumps(self.spec, ensure_ascii=False)):
            _add_fonts()
        return vl_convert

    def _repr_svg_(self) -> str:
        return str(self._renderer().vegalite_to_svg(self.spec))

    def __repr__(self) -> str:
        return f"<Figure: {self.spec['title']['text']}>"


def browser_code() -> str:
    """Vega, and the function `drawChart`, as JavaScript that needs no network."""
    with _BUNDLING:
        return _bundled()


@functools.cache
def _bundled() -> str:
    # Bundling holds the GIL for a second, in which a server could do nothing else.
    code = "import sys, vl_convert as v; sys.stdout.buffer.write(v.javascript_bundle().encode())"
    bundle = subprocess.check_output(
        [sys.executable, "-P", "-c", code], stderr=subprocess.DEVNULL
    ).decode()
    own = (Path(__file__).parent / "chart.js").read_text("utf-8")
    return re.sub(
        r"<(?=/script|!--)",
        lambda _: r"\x3c",
        f"{bundle}\n{own}",
        flags=re.I,
    )


@functools.cache
def _add_fonts() -> None:
    """The machine's own fonts are tried first. Unifont, which has nearly every script, is last."""
    import vl_convert

    for folder in "noto", "unifont":
        vl_convert.register_font_directory(str(Path(__file__).parent / "fonts" / folder))


def _printable(value: Any) -> Any:
    """The same without control characters and stray bytes, which SVG cannot hold."""
    if isinstance(value, str):
        return value if value.isprintable() else _UNPRINTABLE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {key: _printable(item) for key, item in value.items()}
    return list(map(_printable, value)) if isinstance(value, list | tuple) else value


def check_figure_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> str:
    """Refuse, before any slow work, a name that a figure cannot be saved under."""
    check_output(path, inputs)
    return one_of("The figure's file ending", Path(path).suffix.lower(), FORMATS)


def layer(values: list[dict[str, Any]], mark: dict[str, Any], **encoding: Any) -> dict[str, Any]:
    """One layer of a chart, with data of its own."""
    return {"data": {"values": values}, "mark": mark, "encoding": encoding}


def number(field: str, title: str | None = None, **more: Any) -> dict[str, Any]:
    """A channel that shows a quantity."""
    return {"field": field, "type": "quantitative", "title": title, **more}


def limit(count: int, most: int, what: str) -> None:
    if count > most:
        raise InputError(
            f"{count:,} {what} are too many to draw; the limit is {most:,}. Choose fewer."
        )
