"""Every example in the README and the manual runs, and prints what it is shown to print."""

import doctest
import json
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import firth

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SAMPLE = Path(firth.__file__).parent / "text" / "data" / "sample"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture
def readers_files(cli):
    """The files that the examples speak of."""
    shutil.copytree(SAMPLE, "novels")
    shutil.move("novels/1966-johnson.txt", "held-out.txt")
    Path("sentences.txt").write_text("We must act.\nAct must we.\n")
    return cli


@pages_with("pycon")
@pytest.mark.usefixtures("readers_files")
def test_python_examples(page):
    text = "\n".join(blocks(page, "pycon"))
    text = re.sub(r"\n\n(?!>>>)", "\n<BLANKLINE>\n", text)
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    result = doctest.DocTestRunner().run(examples)
    assert result.attempted
    assert not result.failed


@pages_with("console")
def test_command_examples(page, readers_files):
    for example in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.M)[1:]:
        line, _, shown = example.replace("\\\n", "").partition("\n")
        program, *arguments = shlex.split(line, comments=True)
        if program == "cat":  # shows the reader a file, which the next examples use
            Path(arguments[0]).write_text(shown, "utf-8")
            continue
        result = readers_files(*arguments)
        assert (program, result.status) == ("firth", 0), result.err
        assert not shown or result.out == shown


def test_links_lead_somewhere():
    links = [
        (p, link) for p in PAGES for link in re.findall(r"\]\(([\w./-]+)[#)]", p.read_text("utf-8"))
    ]
    assert links
    assert [link for page, link in links if not (page.parent / link).exists()] == []


def test_the_command_reference_is_current():
    script = [sys.executable, ROOT / "scripts" / "command_reference.py"]
    printed = subprocess.run(script, capture_output=True, text=True, check=True).stdout
    assert printed == (ROOT / "docs" / "commands.md").read_text("utf-8"), "run `make docs`"


@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/primer/*.md")), ids=lambda page: page.name)
def test_the_notebooks_are_the_primer_and_run(page):
    saved = page.with_suffix(".ipynb").read_text("utf-8")
    notebook = runpy.run_path(ROOT / "scripts" / "primer.py")["notebook"]
    assert saved == notebook(page.read_text("utf-8")), "Run `make docs`."
    names = {}
    for cell in json.loads(saved)["cells"]:
        if cell["cell_type"] == "code":
            exec(cell["source"], names)
