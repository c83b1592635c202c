import errno
import json
import os
import random

import numpy as np
import pytest
import safetensors.numpy

import firth
from firth import FirthError, LanguageModel
from firth._core import modelfile
from firth.lm import scoring


@pytest.fixture
def saved(tmp_path, model):
    model.save(path := tmp_path / "m.lm")
    return path


def test_a_loaded_model_is_the_saved_one(saved, model, tmp_path):
    loaded = firth.load(saved)
    assert loaded.score_many(["We must act."]) == model.score_many(["We must act."])
    assert loaded.generate(seed=2) == model.generate(seed=2)
    assert loaded.info() == model.info()
    loaded.save(tmp_path / "again.lm")
    assert (tmp_path / "again.lm").read_bytes() == saved.read_bytes()
    assert len(scoring.score_stream.signatures) == 1
    assert b"sample" not in saved.read_bytes()[:5000]  # no path


def test_the_safetensors_library_reads_the_same_arrays(tmp_path):
    arrays = {
        "strided": np.arange(20, dtype=np.float32).reshape(4, 5)[:, ::2],
        "odd": np.arange(3, dtype=np.uint8),
        "wide": np.arange(5),
        "empty": np.zeros((2, 0), np.int16),
        "long": np.arange(3_000_001, dtype=np.int32),
    }
    modelfile.write(path := tmp_path / "x", modelfile.Contents("test", {"a": 1}, arrays))
    theirs, ours = safetensors.numpy.load_file(path), modelfile.read(path, verify=True)
    assert ours.settings == {"a": 1}
    for name, array in arrays.items():
        np.testing.assert_array_equal(theirs[name], array, strict=True)
        np.testing.assert_array_equal(ours.arrays[name], array, strict=True)
        assert ours.arrays[name].flags.aligned


def test_any_cut_or_changed_byte_is_reported(saved, tmp_path):
    data, rng = saved.read_bytes(), random.Random(0)
    for trial in range(60):
        at = rng.randrange(3000 if trial % 2 else len(data))
        changed = data[:at] + bytes([data[at] ^ 1 << trial % 8]) + data[at + 1 :]
        (path := tmp_path / f"{trial}.lm").write_bytes(changed if trial % 3 else data[:at])
        with pytest.raises(FirthError, match=r"damaged|Upgrade"):
            firth.load(path)


def test_damage_that_no_checksum_caught_cannot_crash(saved):
    contents, rng = modelfile.read(saved), np.random.default_rng(0)
    names = [name for name in contents.arrays if name.startswith("order") or "slots" in name]
    for name in names:
        arrays = {key: array.copy() for key, array in contents.arrays.items()}
        raw = arrays[name].reshape(-1).view(np.uint8)
        hit = rng.random(len(raw)) < 0.2
        raw[hit] = rng.integers(0, 256, hit.sum())
        lm = LanguageModel.from_contents(modelfile.Contents("", contents.settings, arrays))
        with np.errstate(all="ignore"):
            assert len(lm.word_scores("the state of the union is good")) == 8
            assert len(lm.predict("of the", 5)) <= 5
            assert isinstance(lm.generate(seed=1, max_tokens=20), str)


def test_a_newer_format_is_refused(saved):
    saved.write_bytes(saved.read_bytes().replace(b'format\\": 1', b'format\\": 9'))
    with pytest.raises(FirthError, match=r"format 9.*Upgrade firth"):
        firth.load(saved)


def test_a_full_disk_leaves_the_old_model(saved, model, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(FirthError, match="the disk is full"):
        LanguageModel.train(["a b"], 2).save(saved)
    assert saved.read_bytes() == before
    assert os.listdir(saved.parent) == [saved.name]


def test_an_input_is_not_overwritten(tmp_path):
    (text := tmp_path / "text").write_text("A b c.")
    with pytest.raises(FirthError, match="both an input and the output"):
        LanguageModel.train(text, 2).save(text)
    assert text.read_text() == "A b c."


def test_the_header_names_the_tokenizer_and_its_version(saved):
    with safetensors.safe_open(saved, "numpy") as file:
        about = json.loads(file.metadata()["firth"])
    assert about["settings"]["text"]["tokenizer"]["rules"] == 1
