"""Python and the command line give the same bits."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import winding

KINDS = [{"per_pattern": 2}] + [{"field": k, "side": 16, "count": 3} for k in ("o3", "cpn", "u1")]


def assert_same(result, file="out.npz"):
    with np.load(file) as stored:
        assert result.keys() == list(stored)
        for name, wanted in stored.items():
            array = getattr(result, name)
            assert type(array) is np.ndarray
            assert (array.dtype, array.shape) == (wanted.dtype, wanted.shape), name
            assert array.tobytes() == wanted.tobytes(), name


def untimed(results):
    return {key: value for key, value in results.items() if "second" not in key}


@pytest.mark.parametrize("settings", KINDS)
def test_fields_of_each_kind_go_from_call_to_call(command, settings):
    fields = winding.generate(**settings, seed=3, split="test")
    command("generate", **settings, seed=3, split="test", out="in.npz")
    assert_same(fields, "in.npz")
    command("charge", "in.npz", out="out.npz")
    assert_same(winding.charge(fields))
    assert_same(winding.charge("in.npz"))
    command("smooth", "in.npz", method="cooling", steps=3, out="out.npz")
    assert_same(winding.smooth(fields, method="cooling", steps=3))


def test_a_smoothed_result_keeps_its_open_boundary():
    path = winding.smooth(np.linspace(0, 9, 40), unit="rad", boundary="open", steps=0)
    for given in (path, pickle.loads(pickle.dumps(path))):
        assert winding.charge(given).raw == pytest.approx([9 / (2 * np.pi)])
    assert winding.charge(path, boundary="periodic").raw == pytest.approx([1])


def test_details_and_several_files(command):
    Path("in").mkdir()
    for seed, name in enumerate(["a.npz", "é.npz"]):
        np.savez(f"in/{name}", **winding.generate(field="o3", side=16, count=2, seed=seed))
    command("charge", "in", density=True, vortices=True, picture="q.svg", out="out.npz")
    for given in ("in", Path("in"), ["in/a.npz", Path("in/é.npz")]):
        found = winding.charge(given, density=True, vortices=True, picture=True)
        assert_same(found)
        assert list(found.file) == ["a.npz", "a.npz", "é.npz", "é.npz"]
        assert found.picture == Path("q.svg").read_text()


@pytest.mark.parametrize("name", ["run", "train", "discover", "denoise"])
def test_runs_and_their_models(command, tiny, name):
    run = getattr(winding, name)(**tiny[name], seed=2)
    assert not list(Path().iterdir())
    printed = command(name, **tiny[name], seed=2, out="run")
    assert untimed(run.results) == untimed(printed)
    pickle.loads(pickle.dumps(run)).model.save("model.npz")
    assert Path("model.npz").read_bytes() == Path("run/model.npz").read_bytes()

    fields = winding.generate(**KINDS[name == "denoise"])
    np.savez("in.npz", **fields)
    if name != "train":
        command("predict", "run", "in.npz", out="out.npz")
        assert_same(run.model.predict(fields))
    if name == "train":
        command("encode", "run", "in.npz", out="out.npz")
        assert_same(winding.load("run").encode(fields.x))
    if name == "denoise":
        command("smooth", "in.npz", method="model", model="run", steps=2, out="out.npz")
        assert_same(run.model.smooth(fields, steps=2))
        assert_same(winding.smooth(fields, method="model", model="run", steps=2))


def test_training_on_an_array_is_training_on_its_file(command, rings):
    np.savez("in.npz", **rings)
    settings = {"epochs": 1, "probe_epochs": 1, "no_controls": True}
    wanted = command("run", data="in.npz", **settings, out="run")
    assert wanted["accuracy"]
    for given in ({"data": rings}, {"data": rings.x, "labels": rings.charge}, {"data": "in.npz"}):
        run = winding.run(**given, **settings)
        run.model.save("model.npz")
        assert Path("model.npz").read_bytes() == Path("run/model.npz").read_bytes()
        assert run.results["accuracy"] == wanted["accuracy"]


def test_keywords_beat_the_config_and_that_beats_the_preset(command):
    Path("my.toml").write_text("per-pattern = 3\nseed = 5\nepochs = 1\n")
    command("generate", preset="best", config="my.toml", seed=6, out="out.npz")
    assert_same(winding.generate(preset="best", config=Path("my.toml"), seed=np.int64(6)))
    assert_same(winding.generate(preset="best", per_pattern=3, seed=6, noise=None))


def test_folders_are_probed_swept_and_reported(tiny):
    winding.train(**tiny["train"], out="run")
    probed = winding.probe("run", probe_epochs=2, no_controls=True)
    assert probed.results == json.loads(Path("run/results.json").read_text())
    assert "accuracy" in probed.results
    Path("run/report.html").unlink()
    assert winding.report("run").results == probed.results
    assert Path("run/report.html").exists()
    with pytest.raises(ValueError, match="already holds a run"):
        winding.train(**tiny["train"], out="run")
    winding.train(**tiny["train"], out="run", force=True)

    Path("seeds.toml").write_text("seed = [1, 2]")
    swept = winding.sweep("seeds.toml", out="sweep", **tiny["run"])
    assert len(list(Path("sweep").glob("*/model.npz"))) == 2
    assert winding.resume("sweep").results == swept.results
