"""Write the primer's notebooks and figures from its pages."""

import doctest
import json
import re
from contextlib import chdir
from pathlib import Path

PRIMER = Path(__file__).parent.parent / "docs" / "primer"


def notebook(page: str) -> str:
    """A cell for each passage, and one for the examples up to each that shows something."""
    cells = []
    for i, part in enumerate(re.split(r"(?ms)^```pycon\n(.*?)^```\n", page)):
        if i % 2 == 0:
            prose = re.sub(r"(?m)^!\[.*\n", "", part).replace(".md)", ".ipynb)").strip()
            cells += [{"cell_type": "markdown", "source": prose}] * bool(prose)
            continue
        code, examples = "", doctest.DocTestParser().get_examples(part)
        for example in examples:
            code += re.sub(r'\.save\("\w+\.png"\)', "", example.source)
            if example.want or example is examples[-1]:
                blank = {"execution_count": None, "outputs": []}
                cells.append({"cell_type": "code", "source": code.strip(), **blank})
                code = ""
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    cells = [cell | {"metadata": {}} for cell in cells]
    whole = {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(whole, indent=1, ensure_ascii=False) + "\n"


if __name__ == "__main__":
    for path in sorted(PRIMER.glob("*.md")):
        text, names = path.read_text("utf-8"), {}
        path.with_suffix(".ipynb").write_text(notebook(text), "utf-8")
        with chdir(PRIMER):
            for example in doctest.DocTestParser().get_examples(text):
                exec(example.source, names)
