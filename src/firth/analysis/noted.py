"""A table that says how its numbers were made."""

import html
import textwrap
from collections.abc import Iterable, Sequence

from firth._core.results import Row, Table, cell


class Noted(Table[Row]):
    """`note` has the units and formulae. `total` counts the rows that there are, shown or not."""

    def __init__(
        self,
        rows: Iterable[Row] = (),
        columns: Sequence[str] | None = None,
        note: str = "",
        total: int | None = None,
    ) -> None:
        super().__init__(rows, columns)
        self.note, self.total = note, len(self) if total is None else total

    def _under(self) -> str:
        return (
            "\n\n" + textwrap.fill(cell(self.note), 100, break_on_hyphens=False)
            if self.note
            else ""
        )

    def __str__(self) -> str:
        return super().__str__() + self._under()

    def __repr__(self) -> str:
        return super().__repr__() + self._under()

    def _repr_html_(self) -> str:
        return f"{super()._repr_html_()}<p><small>{html.escape(self.note)}</small></p>"
