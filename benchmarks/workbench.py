"""The workbench in Chromium: the first view, each control, and twenty requests at once.

Usage: python benchmarks/workbench.py CORPUS [OPTION...]. A control is timed from its change until
every view of the page is drawn.
"""

import json
import shutil
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.request import Request, urlopen

from harness import FIRTH, duration, heading, row
from playwright.sync_api import sync_playwright

STEPS = """
overview overview?q=sea overview?q=the overview?q=s* terms terms?words=200 terms?matching=*ness
reader reader?at=500000 contexts?q=the contexts?q=the&sort=left contexts?q=the&top=225 trends
trends?segments=100 trends?q=sea,ship collocates?q=sea collocates?q=the&span=10 phrases
phrases?order=length keywords documents statistics scatter scatter?method=pca
scatter?method=similarity scatter?dimensions=3 scatter?terms=200 scatter?frequency=tfidf
scatter?method=pca&of=sentences scatter?point=man measures spelling spelling?letter=teh+wrold
tagging tagging?paragraph=Go+on. chain chain?letters=abc game game?keys=t game?round=2
lm?typed=He+ lm?sentence=He+ran. lm?order=2 lm?seed=2 vectors?q=sea vectors?q=night&low=good
"""
CHANGE = """async (place) => {
  const start = performance.now();
  location.hash = place;
  do await new Promise(requestAnimationFrame); while (document.querySelector("[aria-busy]"));
  return performance.now() - start;
}"""


def measure(page, address: str, start: float) -> None:
    origin, _, token = address.partition("/#token=")

    def post(path: str, **settings: object) -> bytes:
        request = Request(f"{origin}/api/{path}", json.dumps(settings).encode())
        request.add_header("authorization", f"Bearer {token}")
        with urlopen(request) as response:
            return response.read()

    page.goto(address)
    page.wait_for_selector("[data-view=cloud] svg")
    row("The first view, from the command", duration(time.perf_counter() - start))
    for role in "lm", "vectors":
        post("train", role=role, algorithm="cbow")
    page.reload()
    time.sleep(8)
    times = {step: page.evaluate(CHANGE, step) / 1000 for step in STEPS.split()}
    row(f"The median of {len(times)} controls", duration(statistics.median(times.values())))
    for step in sorted(times, key=times.get, reverse=True)[:8]:
        row(f"`{step}`", duration(times[step]))
    words = [cells[0] for cells in json.loads(post("views/terms", top=20))["table"]["rows"]]
    alone, start = [post("views/collocates", q=word) for word in words], time.perf_counter()
    with ThreadPoolExecutor(20) as pool:
        assert list(pool.map(lambda word: post("views/collocates", q=word), words)) == alone
    row("Twenty requests at once, all right", duration(time.perf_counter() - start))


if __name__ == "__main__":
    heading("")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page, start = browser.new_page(viewport={"width": 1440, "height": 900}), time.perf_counter()
        command = [*FIRTH, "explore", *sys.argv[1:], "--no-browser", "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
            try:
                measure(page, server.stdout.readline().decode().strip(), start)
            finally:
                server.terminate()
