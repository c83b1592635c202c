"""The workbench in Chromium, from the command on."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

import firth

SAMPLE = Path(firth.__file__).parent / "text" / "data" / "sample"
PAGES = """overview terms reader contexts trends collocates phrases keywords topics documents
statistics scatter measures lm spelling tagging chain game vectors"""
PATIENCE = 90_000  # milliseconds; the first run compiles
expect.set_options(timeout=PATIENCE)


@contextmanager
def serving(*arguments, **variables):
    command = [sys.executable, "-m", "firth", "explore", *map(str, arguments), "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | variables
    ) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)


@pytest.fixture(scope="module")
def address():
    with serving(SAMPLE, "--pattern", "{year}-{speaker}", "--no-browser") as address:
        yield address


@pytest.fixture
def page(browser):
    """A page that must log nothing, and ask for nothing beyond loopback."""
    page, faults = browser.new_page(viewport={"width": 1366, "height": 768}), []
    page.set_default_timeout(PATIENCE)
    page.on(
        "console", lambda message: "status of 40" in message.text or faults.append(message.text)
    )
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on(
        "request",
        lambda r: r.url.startswith(("http://127.0.0.1:", "blob:", "file:")) or faults.append(r.url),
    )
    yield page
    page.close()
    assert faults == []


def settle(page):
    expect(page.locator("main .panel, .welcome").first).to_be_visible()
    expect(page.locator("[aria-busy]")).to_have_count(0)


def visit(page, address, place=""):
    page.goto(address)
    settle(page)
    if place:
        page.evaluate("(place) => { location.hash = place; }", place)
        settle(page)


def panel(page, view):
    return page.locator(f"[data-view={view}]")


def violations(page):
    found = Axe().run(page).response["violations"]
    return [
        (v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")
    ]


@pytest.mark.parametrize("name", PAGES.split())
def test_each_page_shows_its_views_accessibly(page, address, name):
    page.emulate_media(color_scheme="dark" if len(name) % 2 else "light")
    visit(page, address, name)
    if name in ("lm", "vectors"):
        page.get_by_text("Train on this corpus").press("Enter")
        expect(page.locator(".trainer")).not_to_contain_text("yet")
        page.locator(".body .primary").press("Enter")
        settle(page)
    assert page.locator("nav a").count() == len(PAGES.split())
    assert page.locator(".error").all_inner_texts() == []
    assert (
        page.locator("[data-view]").count()
        == page.get_by_role("button", name="Code for").count()
        > 0
    )
    assert violations(page) == []


def test_a_word_leads_to_its_passages_and_back(page, address):
    visit(page, address)
    assert "token" not in page.url
    panel(page, "cloud").locator("svg text", has_text="freedom").click()
    expect(panel(page, "contexts").locator("h2")).to_have_text("Contexts: freedom")
    expect(panel(page, "trends").locator("svg")).to_contain_text("freedom")
    panel(page, "contexts").locator("td.match a").nth(3).click()
    expect(page.locator("[data-view]")).to_have_count(1)
    expect(page.locator(".passage mark").first).to_have_text("freedom", ignore_case=True)
    text = page.locator(".passage").inner_text()
    page.reload()
    assert page.locator(".passage").inner_text() == text
    page.go_back()
    page.go_back()
    expect(panel(page, "contexts").locator("h2")).to_have_text("Contexts: new")


def test_the_keyboard_is_enough(page, address):
    visit(page, address, "keywords")
    page.get_by_label("Compare with the rest").select_option("speaker=johnson")
    page.get_by_role("button", name="vietnam").press("Enter")
    page.locator("td.match a").first.press("Enter")
    for key in "ArrowRight", "ArrowRight":
        page.locator(".passage").press(key)
    word = page.locator(".chosen").inner_text().lower()
    page.keyboard.press("Enter")
    expect(page.get_by_label("Search", exact=True)).to_have_value(word)
    page.get_by_role("link", name="Guessing game").press("Enter")
    page.locator(".board").press_sequentially("abcdefghijklmnopqrstuvwxyz")
    expect(panel(page, "game").locator("tbody tr")).to_have_count(2)
    expect(page.locator(".board")).to_be_focused()


def test_the_scatter_plot(page, address):
    visit(page, address, "scatter")
    page.locator("svg .points_marks path").nth(10).click(force=True)
    expect(page.locator(".near li")).to_have_count(5)
    page.get_by_label("Add terms nearby peace").click()
    expect(page.locator(".points .added")).to_have_count(8)
    page.get_by_label("Remove world").click()
    expect(page.get_by_label("Remove world")).to_have_count(0)
    page.get_by_label("Dimensions", exact=True).select_option("3")
    page.locator("input[name=turn]").press("ArrowRight")
    assert "turn=26" in page.url
    page.get_by_label("Analysis", exact=True).select_option("tsne")
    expect(page.locator(".reading").last).to_contain_text("t-SNE keeps only near neighbours")


def test_downloads_and_errors(page, address):
    visit(page, address, "trends?q=peace&by=speaker")
    for kind, start in {"PNG": b"\x89PNG", "SVG": b"<svg", "CSV": b'\xef\xbb\xbf"term"'}.items():
        with page.expect_download() as download:
            page.get_by_label(f"Save Trends as {kind}").click()
        assert Path(download.value.path()).read_bytes().startswith(start)
    page.get_by_label("Code for Trends").click()
    expect(page.locator("dialog")).to_contain_text("text.trends(query='peace', by='speaker')")
    assert violations(page) == []
    page.keyboard.press("Escape")
    page.get_by_label("Search", exact=True).fill('"open')
    page.keyboard.press("Enter")
    expect(panel(page, "trends").get_by_role("alert")).to_contain_text("not closed")
    page.go_back()
    expect(panel(page, "trends").locator("svg")).to_be_visible()


def test_slow_work_shows_progress_and_can_be_cancelled(page, address):
    visit(page, address)
    page.route("**/views/topics", lambda _: None)  # never answered
    page.get_by_role("link", name="Topics").click()
    page.get_by_role("button", name="Cancel").click()
    expect(panel(page, "topics")).to_contain_text("Cancelled.")


def test_an_upload_with_markup_a_stop_list_and_a_project(page):
    name, text = "<img src=x onerror=alert(1)>.txt", "<b>Bold</b> words, <script>words</script>."
    with serving("--no-browser") as address:
        visit(page, address)
        assert violations(page) == []
        page.set_input_files(
            "[type=file]", {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
        )
        expect(page.locator(".passage")).to_have_text(text)
        expect(page.get_by_label("Document", exact=True)).to_have_text(name)
        page.get_by_text("Add texts").click()
        page.get_by_label("Or paste a text").fill("More words and words.")
        page.get_by_text("Read this text").click()
        page.get_by_role("button", name="Stop words").click()
        page.locator("dialog textarea").fill("words b script")
        page.get_by_text("Apply").click()
        expect(page.locator(".commonest")).to_have_text("Commonest: and, bold, more")
        assert page.locator("main img, main script, .passage b").count() == 0
        with page.expect_download() as download:
            page.get_by_text("Save project").click()
    with serving(download.value.path(), "--no-browser") as address:
        visit(page, address)
        expect(page.locator(".commonest")).to_have_text("Commonest: and, bold, more")


@pytest.mark.skipif(os.name != "posix", reason="the stand-in browser is a shell script")
def test_the_browser_is_not_told_the_token(page, tmp_path):
    os.mkfifo(told := tmp_path / "told")
    (script := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$@" > {told}\n')
    script.chmod(0o700)
    with serving(SAMPLE, BROWSER=str(script)) as address:
        given = told.read_text().strip()
        assert address.partition("token=")[2] not in given
        assert Path(given.removeprefix("file://")).stat().st_mode & 0o077 == 0
        page.goto(address.partition("#")[0])
        expect(page.get_by_role("alert")).to_contain_text("lacks the key")
        page.goto(given)
        expect(page.locator(".figures")).to_contain_text("30,613")
        settle(page)
    assert not Path(given.removeprefix("file://")).exists()
