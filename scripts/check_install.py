"""Use each part of an installed firth, from an empty folder, through its command."""

import subprocess
import sys
import tempfile
import urllib.request
from contextlib import chdir
from pathlib import Path

import firth

FIRTH = [sys.executable, "-m", "firth"]
PACKAGE = Path(firth.__file__).parent
TEXTS = str(PACKAGE / "text" / "data" / "sample")


def expect(wanted: str, *arguments: str, given: str = "") -> None:
    done = subprocess.run([*FIRTH, *arguments], input=given, capture_output=True, encoding="utf-8")
    if done.returncode or wanted not in done.stdout:
        sys.exit(
            f"firth {' '.join(arguments)} should print {wanted!r}:\n{done.stdout}{done.stderr}"
        )


def workbench() -> None:
    command = [*FIRTH, "explore", TEXTS, "--no-browser", "--port", "0"]
    browser = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
    )
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            page = browser.open(server.stdout.readline().strip()).read()
        finally:
            server.terminate()
    if b"app.js" not in page:
        sys.exit("The workbench did not serve its page.")


if __name__ == "__main__":
    if PACKAGE.parent.name == "src":
        sys.exit("This is the checkout's firth. Run `make wheel`.")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        expect("", "lm", "train", TEXTS, "-o", "a.lm")
        expect("states", "lm", "predict", "a.lm", "the United")
        expect("did not receive", "spell", "fix", "-", given="We did not recieve it.")
        expect("can/NOUN", "tag", "text", given="We can open the can.")
        expect("", "vectors", "train", TEXTS, "-o", "a.vectors", "--method", "ppmi")
        expect("dollars", "vectors", "similar", "a.vectors", "billion")
        expect("Axis 1 explains", "plot", "similarity", TEXTS, "-o", "a.png")
        expect("", "report", TEXTS, "-o", "a.html")
        workbench()
    print(f"firth {firth.__version__} works on Python {sys.version.split()[0]}.")
