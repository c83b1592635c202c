"""The workbench's API, in this process."""

import csv
import io
import json
import re
import shlex
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser
from pathlib import Path

import pytest
from starlette.testclient import TestClient

import firth
from firth._core.progress import stage
from firth.web.api import application
from firth.web.registry import VIEWS
from firth.web.session import CancelledError, Session
from firth.web.workspace import Workspace

SAMPLE = Path(firth.__file__).parent / "text" / "data" / "sample"
ORIGIN = "http://127.0.0.1:8000"


def connect(workspace):
    app = application(Session(workspace), "key", 8000)
    return TestClient(app, base_url=ORIGIN, headers={"authorization": "Bearer key"})


def upload(client, files, **more):
    listed = [{"name": name, "size": len(data)} for name, data in files.items()]
    body = b"".join([json.dumps(listed).encode(), b"\n", *files.values()])
    return client.post("/api/files", content=body, **more)


def ask(client, view, **settings):
    response = client.post(f"/api/views/{view}", json=settings)
    assert response.status_code == 200, response.text
    return response.json()


@pytest.fixture(scope="module")
def client():
    reading = {"pattern": "{year}-{speaker}"}
    client = connect(
        Workspace(firth.Analysis(firth.Corpus.read(SAMPLE, **reading)), ["texts"], reading)
    )
    for settings in {"role": "lm", "highest": 4}, {"role": "vectors", "algorithm": "ppmi"}:
        assert settings["role"] in client.post("/api/train", json=settings).json()["models"]
    return client


SETTINGS = {
    "q": "peace",
    "by": "speaker",
    "point": "peace",
    "runs": 2,
    "keys": "tw",
    "prefix": "pe",
    "target": "speaker=johnson",
}
CASES = [(name, SETTINGS) for name in VIEWS if name not in ("suggestions", "nearby")] + [
    ("terms", {"where": "speaker=kennedy", "matching": "*ness"}),
    ("scatter", {"method": "similarity", "by": "speaker", "dimensions": "3", "remove": "the,of"}),
    ("scatter", {"method": "pca", "of": "vectors", "term_labels": "false"}),
    ("surprise", {"sentence": "- it's `so`"}),
]


@pytest.mark.parametrize(("view", "settings"), CASES)
def test_the_python_and_the_command_of_a_view_give_its_result(client, cli, view, settings):
    shutil.copytree(SAMPLE, "texts")
    answer, names = ask(client, view, **settings), {}
    exec(answer["python"].replace(".save('figure.png')", ""), names)
    for line in answer["command"].split("\n"):
        words, typed = shlex.split(line), ""
        if words[0] == "echo":
            typed, words = words[1], words[3:]
        printed = cli(*[w.replace(".png", ".csv") for w in words[1:]], stdin=typed)
        assert printed.status == 0, printed.err
    rows, saved = answer["table"]["rows"], Path("figure.csv")
    if saved.exists() and view not in (
        "lengths",
        "cosines",
        "chain",
        "graph",
        "stability",
        "compare",
    ):
        assert saved.read_bytes() == client.post(f"/api/views/{view}/csv", json=settings).content
    elif isinstance(names["result"], list) and view not in ("trellis", "autocorrect"):
        first = names["result"][0]
        assert [first] == rows[0] or list(first) == rows[0][: len(first)]
        assert str(rows[0][0]) in printed.out


def test_an_export_has_all_the_rows(client):
    total = ask(client, "contexts", q="the")["table"]["total"]
    text = client.post("/api/views/contexts/csv", json={"q": "the"}).content.decode("utf-8-sig")
    assert len(list(csv.DictReader(io.StringIO(text)))) == total > 1000


def test_twenty_requests_at_once(client):
    words = [row[0] for row in ask(client, "terms", top=20)["table"]["rows"]]
    alone = [ask(client, "collocates", q=word) for word in words]
    with client, ThreadPoolExecutor(20) as pool:
        assert list(pool.map(lambda word: ask(client, "collocates", q=word), words)) == alone


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"authorization": ""}, 401),
        ({"authorization": "Bearer kez"}, 401),
        ({"host": "example.org:8000"}, 403),
        ({"origin": "http://127.0.0.1:9000"}, 403),
        ({"origin": "null"}, 403),
        ({"content-length": str(2**31)}, 413),
    ],
)
def test_strangers_and_large_requests_are_refused(client, headers, status):
    for path in "/api/views/contexts", "/api/files", "/api/project":
        assert client.post(path, headers=headers).status_code == status
    assert client.post("/api/views/contexts", headers={"origin": ORIGIN}).status_code == 200


@pytest.mark.filterwarnings("ignore:Left out")
def test_a_name_is_never_a_path(tmp_path):
    (secret := tmp_path / "secret.txt").write_text("hidden words")
    client = connect(Workspace())
    state = upload(client, {str(secret): b"one", "../../b.txt": b"two", "c.pdf": b"x"}).json()
    assert state["left_out"] == {"c.pdf": "c.pdf is a damaged PDF. Copy it again."}
    assert (state["words"], secret.read_text()) == (2, "hidden words")
    assert client.get("/static/%2e%2e/api.py").status_code == 404


def test_a_failed_request_loses_nothing():
    client = connect(Workspace())
    upload(client, {"a.txt": b"Some words."})
    for response in (
        upload(client, {"b.docx": b"junk"}),
        client.post("/api/files", content=b"["),
        client.post("/api/views/terms", json={"top": "x"}),
    ):
        assert (response.status_code, "firth-" in response.text) == (400, False)
    assert upload(client, {"b.txt": b"More."}).json()["names"] == ["a.txt", "b.txt"]


def test_a_project_opens_again(cli):
    client = connect(Workspace())
    upload(client, {path.name: path.read_bytes() for path in sorted(SAMPLE.iterdir())[:3]})
    client.post("/api/groups", json={"key": "group", "values": {"1": "odd"}, "pattern": "{year}-*"})
    client.post("/api/stop-words", json={"words": "The, of and"})
    for role in "lm", "vectors", "speller":
        client.post("/api/train", json={"role": role, "algorithm": "ppmi"})
    Path("p.firth").write_bytes(client.post("/api/project").content)
    state = upload(other := connect(Workspace()), {"p.firth": Path("p.firth").read_bytes()}).json()
    assert state == client.get("/api/state").json()
    assert (state["groups"]["group"], state["stop_words"], len(state["models"])) == (
        ["odd"],
        ["and", "of", "the"],
        3,
    )
    for view in "contexts", "surprise", "neighbours", "autocorrect":
        assert ask(other, view)["table"] == ask(client, view)["table"]
    assert json.loads(cli("stats", "p.firth", "--json").out)["words"] == state["words"]


def test_cancelled_work_changes_nothing():
    session, began = Session(before := Workspace()), threading.Event()

    def edit(_):
        with stage("Counting", 10) as advance:
            while True:
                began.set()
                advance(0)

    with ThreadPoolExecutor() as pool:
        running = pool.submit(session.change, "job", edit)
        began.wait()
        assert session.jobs["job"].stage == "Counting"
        session.jobs["job"].cancelled = True
    assert isinstance(running.exception(), CancelledError)
    assert (session.workspace is before, session.jobs) == (True, {})


def test_the_report_is_inert_and_has_no_path(cli):
    shutil.copytree(SAMPLE, "texts")
    Path("texts/<img src=x onerror=a>.txt").write_text("<script>peace</script> " * 9)
    Path("texts/bad.pdf").write_text("junk")
    assert cli("report", Path("texts/*").absolute(), "-o", "r.html", "-q", "peace").status == 0
    page, tags = Path("r.html").read_text("utf-8"), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.append(tag)
    parser.feed(page)
    assert tags.count("svg") == 8
    assert not {"script", "img", "link", "a"} & set(tags)
    assert str(Path.cwd()) not in page
    assert Path.cwd().name not in page
    assert "Left out: bad.pdf" in page
    assert re.search(r"quotes \d+ words of the text", page)
