"""Learns the topology of fields. Each call does what the command of its name does.

    rings = winding.generate(per_pattern=10, seed=1)
    winding.charge(rings.x).charge
    winding.discover(data=rings.x).model.predict("more_rings.npy").charge

An input is an array of NumPy, PyTorch or JAX, a list, a path, a list of paths, or the result of
`generate` or `smooth`. Keywords are the command's settings with underscores (`as_` for --as), and
`config` names a TOML file of them. Bad input raises ValueError, and a failure RuntimeError.
"""

import inspect
import json
import pathlib
import tempfile
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, TypeVar

from numpy.typing import ArrayLike

from . import _core
from ._arguments import Input, Path, labels_of, path_of, settings_of, source_of
from ._core import Progress
from ._progress import Screen, is_interactive
from ._results import Charges, Encoded, Fields, Generated, Predictions, Result, Smoothed

__all__ = [
    "Charges", "Encoded", "Generated", "Model", "Predictions", "Progress", "Result", "Run",
    "Smoothed", "Summary", "charge", "denoise", "discover", "generate", "load", "probe", "report",
    "resume", "run", "smooth", "sweep", "train",
]  # fmt: skip
__version__ = _core.version

_Watcher: TypeAlias = bool | Callable[[Progress], object] | None
_Call = TypeVar("_Call", bound=Callable[..., Any])


def _with_settings(call: _Call) -> _Call:
    settings = textwrap.indent(
        _core.settings_help(call.__name__).replace("\nas:", "\nas_:"), "    "
    )
    call.__doc__ = f"{inspect.getdoc(call)}\n\nSettings, with their defaults:\n{settings}"
    return call


class Model:
    """A trained network, from `load` or a run. It never changes, so threads may share it."""

    def __init__(self, model: _core.Model) -> None:
        self._model = model

    @_with_settings
    def predict(self, x: Input, **settings: Any) -> Predictions:
        """Each field's charge as this model reads it, with a confidence."""
        return Predictions(self._model.predict(source_of(x), settings_of("predict", settings)))

    @_with_settings
    def encode(self, x: Input, **settings: Any) -> Encoded:
        """An autoencoder's feature maps and reconstructions of rings."""
        return Encoded(self._model.encode(source_of(x), settings_of("encode", settings)))

    def smooth(self, x: Input, **settings: Any) -> Smoothed:
        """Passes fields `steps` times through a model from `denoise`. See `winding.smooth`."""
        return Smoothed(self._model.smooth(source_of(x), settings_of("smooth", settings)))

    def save(self, file: Path) -> None:
        """Writes a model.npz, in place of any file of that name."""
        self._model.save(path_of(file))

    def __getstate__(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            self.save(file := pathlib.Path(folder, "model.npz"))
            return file.read_bytes()

    def __setstate__(self, state: bytes) -> None:
        with tempfile.TemporaryDirectory() as folder:
            (file := pathlib.Path(folder, "model.npz")).write_bytes(state)
            self._model = load(file)._model


@dataclass(frozen=True)
class Summary:
    """What the command prints: as `text`, and with --json as `results`."""

    text: str
    results: dict[str, Any]

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True, repr=False)
class Run(Summary):
    """A finished run. `results` is its results.json."""

    model: Model = field(compare=False)


def load(path: Path) -> Model:
    """The model in a model.npz, or in its run folder."""
    return Model(_core.load(path_of(path)))


@_with_settings
def generate(*, split: Literal["train", "test"] = "train", **settings: Any) -> Generated:
    """The rings or two-dimensional fields that a run with these settings would use."""
    if split not in ("train", "test"):
        raise ValueError(f"split must be train or test, not {split!r}")
    return Generated(_core.generate(settings_of("generate", settings), split == "test"))


@_with_settings
def charge(
    x: Input,
    *,
    density: bool = False,
    picture: bool = False,
    vortices: bool = False,
    **settings: Any,
) -> Charges:
    """Each field's charge by the lattice formula, and whether to trust it.

    In two dimensions, `density` adds each plaquette's charge, `picture` an SVG of the first 12
    fields' densities, and `vortices` the rows (field, x, y, winding) of in-plane vortices.
    """
    answers, svg = _core.charge(
        source_of(x), settings_of("charge", settings), bool(density), bool(picture), bool(vortices)
    )
    found = Charges(answers)
    if picture:
        found.picture = svg
    return found


@_with_settings
def smooth(x: Input, *, model: Model | Path | None = None, **settings: Any) -> Smoothed:
    """Smooths by cooling, gradient flow, smearing or a `model`, with the charge after each step."""
    if model is not None:
        return (model if isinstance(model, Model) else load(model)).smooth(x, **settings)
    return Smoothed(_core.smooth(source_of(x), settings_of("smooth", settings)))


def _train(
    command: str,
    settings: dict[str, Any],
    folder: Path | None,
    progress: _Watcher,
    data: Input | None = None,
    labels: ArrayLike | None = None,
    force: bool = False,
    file: bytes | None = None,
) -> Any:
    source = None if data is None else source_of(data)
    if isinstance(source, list):
        if len(source) != 1:
            raise ValueError("data must be one array, file or folder")
        settings["data"], source = source[0], None
    if labels is None and isinstance(data, Fields):
        labels = data.charge
    if labels is not None:
        if source is None:
            raise ValueError("labels go with an array as data; a .npz file has its own, as charge")
        source = (source[0], labels_of(labels), source[2])
    folder = None if folder is None else path_of(folder)
    if progress is None:
        progress = is_interactive()
    screen = Screen()
    watcher = progress if callable(progress) else screen if progress else None
    try:
        text, results, model = _core.train(
            settings_of(command, settings), source, folder, bool(force), file, watcher
        )
    finally:
        screen.clear()
    summary = text, json.loads(results)
    return Summary(*summary) if model is None else Run(*summary, Model(model))


@_with_settings
def run(
    *,
    data: Input | None = None,
    labels: ArrayLike | None = None,
    out: Path | None = None,
    force: bool = False,
    progress: _Watcher = None,
    **settings: Any,
) -> Run:
    """Trains and probes the autoencoder on rings, or compares smoothers on o3 or cpn fields.

    It trains on `data` if that is given, and `labels` are then an array's charges. With the folder
    `out` it saves checkpoints, the model and a report; `force` overwrites an earlier run there.
    `progress` is True, False, or a function of a `Progress`; None shows it to a terminal or a
    notebook. Ctrl-C, or an exception in that function, stops the run, and `resume` carries it on.
    """
    return _train("run", settings, out, progress, data, labels, force)


@_with_settings
def train(
    *,
    data: Input | None = None,
    labels: ArrayLike | None = None,
    out: Path | None = None,
    force: bool = False,
    progress: _Watcher = None,
    **settings: Any,
) -> Run:
    """Trains the autoencoder alone. The arguments are those of `run`."""
    return _train("train", settings, out, progress, data, labels, force)


@_with_settings
def discover(
    *,
    data: Input | None = None,
    labels: ArrayLike | None = None,
    out: Path | None = None,
    force: bool = False,
    progress: _Watcher = None,
    **settings: Any,
) -> Run:
    """Learns the charge with no labels. The arguments are those of `run`."""
    return _train("discover", settings, out, progress, data, labels, force)


@_with_settings
def denoise(
    *,
    data: Input | None = None,
    labels: ArrayLike | None = None,
    out: Path | None = None,
    force: bool = False,
    progress: _Watcher = None,
    **settings: Any,
) -> Run:
    """Learns a smoother with no labels and no clean fields. The arguments are those of `run`."""
    return _train("denoise", settings, out, progress, data, labels, force)


@_with_settings
def resume(
    folder: Path,
    *,
    data: Input | None = None,
    labels: ArrayLike | None = None,
    progress: _Watcher = None,
    **settings: Any,
) -> Any:
    """Carries on a stopped run or sweep, or extends a run to `epochs`. Gives a Run, or a Summary.

    A folder does not keep an array, so a run on one needs the same `data` and `labels` again.
    """
    return _train("resume", settings, path_of(folder), progress, data, labels)


@_with_settings
def probe(
    folder: Path,
    *,
    data: Input | None = None,
    labels: ArrayLike | None = None,
    progress: _Watcher = None,
    **settings: Any,
) -> Run:
    """Trains the probes anew on the folder's autoencoder. The arguments are those of `resume`."""
    return _train("probe", settings, path_of(folder), progress, data, labels)


@_with_settings
def sweep(
    file: Path, *, out: Path, force: bool = False, progress: _Watcher = None, **settings: Any
) -> Summary:
    """One run for each combination of the lists in a TOML file. A sweep in `out` is carried on."""
    return _train("sweep", settings, path_of(out), progress, force=force, file=path_of(file))


def report(folder: Path) -> Summary:
    """Writes report.html and the figures of a run or a sweep again."""
    return _train("report", {}, path_of(folder), False)
