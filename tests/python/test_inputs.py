"""Arrays of any layout and type, and bad input."""

import gc
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import winding

TURNS = np.array([-2, 0, 1, 3])
DEGREES = np.rint(TURNS[:, None] * np.arange(60) * 6.0) % 360


class Foreign:
    """Another library's array, which offers only DLPack. From a GPU it must be asked to copy."""

    def __init__(self, array, device=1):
        self.array, self.device = array, device

    def __dlpack_device__(self):
        return self.device, 0

    def __dlpack__(self, *, dl_device=None, **others):
        if self.device != 1 and dl_device != (1, 0):
            raise BufferError("it is on a GPU")
        return self.array.__dlpack__(**others)


def unaligned(x):
    return np.frombuffer(b"-" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        lambda x: np.repeat(x, 2, axis=1)[:, ::2],
        lambda x: x[::-1].copy()[::-1],
        lambda x: np.broadcast_to(x, x.shape),  # read-only
        unaligned,
        np.ndarray.tolist,
        list,
        Foreign,
        lambda x: Foreign(np.asfortranarray(x)),
        lambda x: Foreign(x, device=2),
        lambda x: x.astype(object),
        lambda x: x.astype(np.longdouble),
    ],
)
def test_any_layout_gives_the_same_bits(form):
    found = winding.smooth(form(DEGREES), unit="deg")
    assert list(found.charge) == list(TURNS)
    assert found.x.tobytes() == winding.smooth(DEGREES, unit="deg").x.tobytes()


@pytest.mark.parametrize("dtype", [">f8", ">f4", "f2", "i2", ">u2", "i4", "i8", ">c8", "c16"])
def test_any_type_is_read_as_its_file_is(dtype):
    is_complex = "c" in dtype
    array = (np.exp(1j * np.radians(DEGREES)) if is_complex else DEGREES).astype(dtype)
    np.save("in.npy", array)
    unit = None if is_complex else "deg"
    found = winding.smooth(array, unit=unit)
    assert list(found.charge) == list(TURNS)
    assert found.x.tobytes() == winding.smooth("in.npy", unit=unit).x.tobytes()


def test_a_masked_site_is_not_trusted():
    array = np.ma.array(DEGREES)
    array[2, 7] = np.ma.masked
    assert list(winding.charge(array, unit="deg").trusted) == [True, True, False, True]


def test_keywords_take_lists_and_reserved_words():
    found = winding.charge(DEGREES.ravel(), shape=(-1, 60), as_="angle", unit="deg")
    assert list(found.charge) == list(TURNS)


def test_arrays_go_in_and_out_with_no_copy_by_numpy():
    x = winding.generate(per_pattern=50).x
    before = x.copy()
    tracemalloc.start()
    smoothed = winding.smooth(Foreign(x)).x
    winding.charge(smoothed)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 10
    gc.collect()
    winding.generate(per_pattern=50, seed=9)  # would take over freed memory
    assert np.array_equal(x, before)
    x[0] = 0  # a result is the user's own


@pytest.mark.parametrize(
    "given",
    [None, 3, [], {}, "", "no.npy", "a\0b", b"\xff.npy", ["a.npy", 1], [[1, 2], [3]], print,
     np.zeros((0, 8)), np.zeros((2,) * 7), np.array(["a"]), np.zeros(8, "M8[s]"),
     np.zeros(8, "f,f"), np.ones((3, 8), bool)],
    ids=lambda given: type(given).__name__,
)  # fmt: skip
def test_bad_input_raises(models, given):
    for call in (winding.charge, winding.smooth, models["run"].predict, models["run"].encode):
        with pytest.raises(ValueError):
            call(given)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: winding.generate(per_patern=1), "did you mean 'per-pattern'"),
        (lambda: winding.generate(per_pattern=-1), "whole number"),
        (lambda: winding.generate(seed=2**70), "whole number"),
        (lambda: winding.generate(noise=float("nan")), "finite"),
        (lambda: winding.generate(split="all"), "train or test"),
        (lambda: winding.generate(config="no.toml"), "no.toml"),
        (lambda: winding.generate(field="o3", side=4096, count=10**9), "memory"),
        (lambda: winding.charge(DEGREES, epochs=2), "charge does not take 'epochs'"),
        (lambda: winding.smooth(DEGREES, method="model"), "needs --model"),
        (lambda: winding.load("no.npz"), "no.npz"),
        (lambda: winding.resume("nowhere"), "nowhere"),
        (lambda: winding.run(out=""), "expected a path"),
        (lambda: winding.discover(data=["a.npy", "b.npy"]), "one array, file or folder"),
        (lambda: winding.discover(data=DEGREES, unit="deg", labels=[1, 2]), "4 fields, and 2"),
        (lambda: winding.discover(data=DEGREES, labels=[0.5] * 4), "whole numbers"),
    ],
)
def test_bad_settings_name_their_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
    assert not list(Path().iterdir())


def test_a_failure_is_a_runtime_error(tiny):
    with pytest.raises(RuntimeError, match="diverged"):
        winding.train(**tiny["train"], lr=1e30, optimizer="sgd")
    Path("rates.toml").write_text("lr = [1e-3, 1e30]")
    with pytest.raises(RuntimeError, match="1 of 2 runs failed"):
        winding.sweep("rates.toml", out="sweep", optimizer="sgd", **tiny["run"])


def test_an_array_that_was_not_asked_for_is_missing(rings):
    with pytest.raises(AttributeError, match="no 'density'"):
        _ = winding.charge(rings).density
