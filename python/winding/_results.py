"""Results with the arrays of a command's .npz file as attributes."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _core


class Result:
    """Named NumPy arrays, each made on first use. `numpy.savez(path, **result)` stores them."""

    def __init__(self, answers: _core.Answers) -> None:
        self._answers = answers

    def keys(self) -> list[str]:
        """The names of the arrays."""
        return self._answers.names()

    @property
    def doubts(self) -> str:
        """A line that counts the untrusted fields and says what to try; empty if there are none."""
        return self._answers.doubts()

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self.keys():
            raise KeyError(name)
        return getattr(self, name)

    def __iter__(self) -> Any:
        return iter(self.keys())

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self.keys()})

    def __repr__(self) -> str:
        doubts = self.doubts
        return f"<{type(self).__name__} with {', '.join(self)}{doubts and '; '}{doubts}>"

    def __getstate__(self) -> dict[str, Any]:
        arrays = {name: self[name] for name in self}
        return vars(self) | arrays | {"_answers": _Pickled(self._answers)}

    if not TYPE_CHECKING:  # which would then take any name

        def __getattr__(self, name: str) -> NDArray[Any]:
            if name.startswith("_"):
                raise AttributeError(name)
            parts = self._answers.array(name)
            if parts is None:
                raise AttributeError(f"there is no '{name}' in {self!r}")
            return self.__dict__.setdefault(name, np.ndarray(*parts))


class _Pickled:
    """Stands for the answers of a result whose arrays have all been made."""

    def __init__(self, answers: _core.Answers) -> None:
        self._names = answers.names()
        self._reading = answers.reading()
        self._doubts = answers.doubts()

    def names(self) -> list[str]:
        return list(self._names)

    def array(self, name: str) -> None:
        return None

    def reading(self) -> list[tuple[str, bytes]]:
        return self._reading

    def doubts(self) -> str:
        return self._doubts


class Fields(Result):
    """A result that any call takes as its input, with its kind and boundary."""

    x: NDArray[Any]
    charge: NDArray[np.int32]
    field: NDArray[np.str_]
    boundary: NDArray[np.str_]


class Generated(Fields):
    """`x`, `charge`, `boundary`, and `pattern` for rings or `field` for other kinds."""

    pattern: NDArray[np.int32]


class Judged(Result):
    """`trusted` and `reason` for each field, and its `file` if a folder or several were read."""

    trusted: NDArray[np.bool_]
    reason: NDArray[np.str_]
    file: NDArray[np.str_]


class Verdicts(Judged):
    """With each field's `charge`, that before rounding (`raw`), and its `largest_step`."""

    charge: NDArray[np.int32]
    raw: NDArray[np.float64]
    largest_step: NDArray[np.float32]


class Charges(Verdicts):
    """Verdicts, and on request `density`, `vortices`, `vortex_polarity` and `picture` (SVG)."""

    density: NDArray[np.float32]
    vortices: NDArray[np.int32]
    vortex_polarity: NDArray[np.float32]
    picture: str


class Smoothed(Fields, Verdicts):
    """The fields `x`, their verdicts, and `charge_by_step` and `raw_by_step`, from step 0."""

    charge_by_step: NDArray[np.int32]
    raw_by_step: NDArray[np.float64]
    time: NDArray[np.float64]
    layer: NDArray[np.int32]


class Predictions(Verdicts):
    """`charge` and `confidence`; `z` if from `discover`; `raw` and `largest_step` if a denoiser."""

    confidence: NDArray[np.float32]
    z: NDArray[np.float32]


class Encoded(Judged):
    """`features` (count, filters, cells) and `reconstruction` (count, 2, sites)."""

    features: NDArray[np.float32]
    reconstruction: NDArray[np.float32]
