"""KenLM's binaries, programs and Python interface, against KenLM's own output."""

import copy
import gzip
import pickle
import re
import subprocess
import sys

import numpy as np
import pytest
from conftest import DATA
from twins import backed_off, random_sentences, read_arpa

import firth
from firth import kenlm
from firth.kenlm import shim

THEIRS = DATA / "kenlm"
ARPA = THEIRS / "model.arpa.gz"
SMALL = (DATA / "small.txt").read_text().splitlines()
LINES = [*SMALL[8:16], "", "zzz the <unk>"]
TEXT = "\n".join(LINES) + "\n"
FLAGS = {
    "probing": "probing",
    "trie": "trie",
    "trie-q": "-q 5 -b 4 trie",
    "trie-a": "-a 22 trie",
    "trie-q-a-v": "-q 8 -a 255 -v trie",
}
TYPES = [*FLAGS, "rest"]
VECTOR = "a b\na b c\nb a\nc a b\n"


def unzipped(path):
    return gzip.decompress(path.read_bytes()).decode()


def queried(kind):
    return unzipped(THEIRS / f"{kind}.query.gz")


def totals(output):
    return [float(total) for total in re.findall(r"Total: (\S+)", output)]


def assert_same_ngrams(ours, theirs):
    assert ours.keys() == theirs.keys()
    assert np.array([ours[gram] for gram in theirs]) == pytest.approx(
        np.array(list(theirs.values())), abs=1e-4
    )


@pytest.mark.parametrize("kind", TYPES)
def test_query_prints_what_kenlm_prints(cli, kind):
    ours = cli("query", THEIRS / f"{kind}.bin", stdin=TEXT).out.splitlines()
    theirs = queried(kind).splitlines()
    assert ours[:-4] + ours[-2:] == theirs[:-4] + theirs[-2:]
    for one, other in zip(ours[-4:-2], theirs[-4:-2], strict=True):
        assert float(one.split("\t")[1]) == pytest.approx(float(other.split("\t")[1]))


def test_query_levels_and_markers(cli):
    summary = cli("query", "-v", "summary", ARPA, stdin=TEXT).out
    assert summary.splitlines()[2:] == queried("probing").splitlines()[-2:]
    bare = cli("query", "-n", "-b", "-v", "sentence", ARPA, stdin="the world").out
    arpa = read_arpa(unzipped(ARPA))
    expected = arpa["the",][0] + backed_off(arpa, ("the", "world"))
    assert totals(bare) == pytest.approx([expected])


@pytest.mark.parametrize("kind", TYPES)
def test_binaries_load_and_score(kind):
    lm, expected = firth.load(THEIRS / f"{kind}.bin"), totals(queried(kind))
    assert lm.score_many(LINES) == pytest.approx(expected, abs=1e-4)
    assert pickle.loads(pickle.dumps(lm)).score(LINES[0]) == pytest.approx(expected[0], abs=1e-4)
    assert ("world" in lm, "zzz" in lm) == (True, False)


@pytest.mark.parametrize("kind", ["probing", "rest", "trie", "trie-a"])
def test_binaries_give_their_ngrams_back(cli, kind):
    assert not cli("lm", "convert", THEIRS / f"{kind}.bin", "a.lm").status
    assert_same_ngrams(read_arpa(cli("lm", "convert", "a.lm", "-").out), read_arpa(unzipped(ARPA)))
    best = [firth.load(path).predict("of", 1) for path in (THEIRS / f"{kind}.bin", ARPA)]
    assert best[0][0].probability == pytest.approx(best[1][0].probability)


def test_a_binary_without_words_says_so(cli):
    assert "built with -v" in cli("lm", "convert", THEIRS / "trie-q-a-v.bin", "a.arpa").err


@pytest.mark.parametrize("kind", FLAGS)
def test_build_binary_writes_kenlms_layout(cli, tmp_path, kind):
    result = cli("build_binary", *FLAGS[kind].split(), "/dev/stdin", "b", stdin=unzipped(ARPA))
    assert result.err.endswith("SUCCESS\n")
    ours, theirs = (tmp_path / "b").read_bytes(), (THEIRS / f"{kind}.bin").read_bytes()
    assert (len(ours), ours[96:101], ours[104:132]) == (
        len(theirs),
        theirs[96:101],
        theirs[104:132],
    )
    assert cli("query", "b", stdin=TEXT).out.splitlines()[:-4] == queried(kind).splitlines()[:-4]


@pytest.mark.parametrize("flags", ["-q 8 probing", "-b 8 trie", "-p 1 probing", "-q 26 trie"])
def test_build_binary_refuses_as_kenlm_does(cli, tmp_path, flags):
    result = cli("build_binary", *flags.split(), ARPA, "b")
    assert (result.status, result.err[-6:], list(tmp_path.iterdir())) == (1, "ERROR\n", [])


@pytest.mark.parametrize("flags", ["probing", "trie", "-a 22 trie"])
@pytest.mark.parametrize("order", [1, 2, 6])
def test_pruned_models_with_missing_suffixes_keep_their_scores(cli, flags, order):
    sentences = random_sentences(order, 300)
    lm = firth.LanguageModel.train(sentences, order)
    lm = lm.prune(threshold=1e-4) if order > 1 else lm
    lm.save("m.arpa")
    assert not cli("build_binary", *flags.split(), "m.arpa", "b").status
    probes = [*random_sentences(99), ["w0", "w1", "w2"] * 300]
    assert firth.load("b").score_many(probes) == pytest.approx(lm.score_many(probes), rel=1e-5)


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("../lmplz-3", "-S 8G -T . --vocab_estimate 65536"),
        ("../lmplz-3-pruned", "--prune 0 1"),
        ("limited", "--limit_vocab_file words --prune 0 0 1"),
        ("padded", "--vocab_pad 1000"),
        ("uninterpolated", "--interpolate_unigrams 0"),
    ],
)
def test_lmplz_gives_kenlms_model(cli, tmp_path, name, flags):
    (tmp_path / "words").write_text(" ".join(SMALL[:20]))
    result = cli(
        "lmplz", "--o", 3, "--discount_fallback", *flags.split(), "", stdin="\n".join(SMALL)
    )
    assert_same_ngrams(read_arpa(result.out), read_arpa(unzipped(THEIRS / f"{name}.arpa.gz")))


def test_lmplz_symbols_and_header(cli):
    marked = VECTOR.replace("c", "<s> c <unk>")
    assert cli("lmplz", "-o", 3, stdin=marked).status == 1
    out = cli("lmplz", "-o", 3, "--skip_symbols", "--verbose_header", stdin=marked).out
    assert out.splitlines()[1] == "# Token count: 10"
    assert read_arpa(out)["a", "b", "c"][0] == pytest.approx(-0.5228787)


def test_filter_keeps_the_ngrams_of_a_vocabulary(cli):
    words = {*SMALL[1].split(), "<s>", "</s>", "<unk>"}
    out = cli("filter", "single", f"model:{ARPA}", "/dev/stdout", stdin=SMALL[1]).out
    whole = read_arpa(unzipped(ARPA))
    assert_same_ngrams(read_arpa(out), {g: v for g, v in whole.items() if words.issuperset(g)})


@pytest.mark.parametrize("path", [ARPA, THEIRS / "probing.bin", THEIRS / "trie-a.bin"])
def test_the_module_scores_as_kenlm(path):
    model = pickle.loads(pickle.dumps(kenlm.Model(path)))
    for line, printed in zip(LINES, queried("probing").splitlines(), strict=False):
        *cells, total = printed.split("\t")
        fields = [cell.rpartition("=")[2].split() for cell in cells]
        expected = [(float(np.float32(p)), int(n), i == "0") for i, n, p in fields]
        assert list(model.full_scores(line)) == expected
        assert model.score(line) == model.score(line.encode()) == np.float32(totals(total)[0])
        state, after, steps = kenlm.State(), kenlm.State(), []
        model.BeginSentenceWrite(state)
        for word in [*line.split(), "</s>"]:
            result = model.BaseFullScore(state, word, after)
            steps.append((result.log_prob, result.ngram_length, result.oov))
            state, after = after, state
        assert steps == expected
    assert (model.order, model.path, model.score("", False, False)) == (3, bytes(path), 0)
    assert [word in model for word in ("<s>", b"the", "<unk>", "zzz")] == [True, True, False, False]


def test_states_keep_only_what_can_matter():
    model = kenlm.Model(ARPA)

    def after(text):
        model.NullContextWrite(state := kenlm.State())
        for word in text.split():
            model.BaseScore(copy.deepcopy(state), word, state)
        return state

    assert after("the zzz") == kenlm.State() != after("the")
    assert len({after("man the world"), after("zzz the world"), after("world")}) == 2
    with pytest.raises(OSError, match="Cannot read model"):
        kenlm.Model(DATA / "small.txt")
    with pytest.raises(TypeError):
        model.score(["the"])


def test_the_shim_gives_import_kenlm_and_spares_a_real_one(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(shim, "place", lambda: tmp_path / "kenlm.py")
    monkeypatch.delitem(sys.modules, "kenlm", raising=False)
    monkeypatch.setattr(sys, "path", [str(tmp_path / "real")])
    assert not cli("kenlm-shim").status
    code = "from kenlm import Model; print(Model.__module__)"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"firth.kenlm.model"
    assert not cli("kenlm-shim", "--remove").status
    (tmp_path / "real").mkdir()
    (tmp_path / "real" / "kenlm.py").write_text("")
    sys.path_importer_cache.clear()
    assert "real kenlm is installed" in cli("kenlm-shim").err
    assert not (tmp_path / "kenlm.py").exists()


def test_a_compact_model_is_small_close_and_whole(model, sample, tmp_path):
    model.compact().save(tmp_path / "c.lm")
    compact = firth.load(tmp_path / "c.lm")
    assert compact.info().bytes < model.info().bytes / 3
    assert compact.perplexity(sample) == pytest.approx(model.perplexity(sample), rel=0.005)
    assert compact.predict("the United", 1)[0].word == "states"
    assert compact.generate("The United", top_k=1).startswith("The United States")
    assert compact.unpacked().table.sizes == model.table.sizes
    text = "We must act, zzz. America can."
    assert pickle.loads(pickle.dumps(model.compact())).score(text) == compact.score(text)
