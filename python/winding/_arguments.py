"""Turns what users pass into the plain arguments of winding._core."""

import os
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._results import Fields

Path: TypeAlias = str | bytes | os.PathLike[Any]
Input: TypeAlias = ArrayLike | Path | Sequence[Path] | Fields

Flags: TypeAlias = list[tuple[str, bytes]]
Settings: TypeAlias = tuple[str, Flags, bytes | None]  # the command, its flags, and --config
Array: TypeAlias = tuple[NDArray[Any], NDArray[np.int32] | None, Flags]  # with labels, and reading
Source: TypeAlias = Array | list[bytes]

_PATHS = (str, bytes, os.PathLike)
_READ_IN_PLACE = frozenset(map(np.dtype, (np.float32, np.float64, np.complex64, np.complex128)))
_DLPACK_CPU = 1


def _text(value: Any) -> bytes:
    """As it would stand after a flag."""
    if isinstance(value, (bool, np.bool_)):
        return b"true" if value else b"false"
    if isinstance(value, (list, tuple)):
        return b",".join(map(_text, value))
    text = os.fsencode(value if isinstance(value, _PATHS) else str(value))
    if b"\0" in text:
        raise ValueError(f"{value!r} holds a null character")
    return text


def path_of(path: Path) -> bytes:
    if not isinstance(path, _PATHS) or not os.fspath(path):
        raise ValueError(f"expected a path, not {path!r}")
    return _text(path)


def settings_of(command: str, keywords: dict[str, Any]) -> Settings:
    if not keywords:
        return command, [], None
    config = keywords.pop("config", None)
    flags = [
        ("as" if name == "as_" else name, _text(value))
        for name, value in keywords.items()
        if value is not None
    ]
    return command, flags, None if config is None else path_of(config)


def _on_host(x: Any) -> NDArray[Any]:
    if hasattr(x, "resolve_neg"):  # PyTorch, which keeps gradients and signs that DLPack has not
        x = x.detach().cpu().resolve_conj().resolve_neg()
        if x.is_floating_point() and x.element_size() < 4:
            x = x.float()
    if isinstance(x, np.ndarray):
        if isinstance(x, np.ma.MaskedArray):
            return np.where(np.ma.getmaskarray(x), np.nan, x.data)
    elif hasattr(x, "__dlpack__"):
        try:
            if x.__dlpack_device__()[0] == _DLPACK_CPU:
                return np.from_dlpack(x)
            return np.from_dlpack(x, device="cpu")
        except (BufferError, RuntimeError, TypeError):
            pass  # a type or a layout that DLPack or NumPy lacks, which __array__ may still give
    return np.asarray(x)


def numbers_of(x: Any) -> NDArray[Any]:
    """In C order, and in the type that the same array's .npy file would be read as."""
    if type(x) is not np.ndarray:
        try:
            x = _on_host(x)
        except (TypeError, RuntimeError, BufferError) as error:
            raise ValueError(f"cannot read {type(x).__name__} as an array: {error}") from error
    if x.dtype in _READ_IN_PLACE and x.flags.c_contiguous and x.flags.aligned:
        return x
    if x.dtype == object:
        x = np.array(x.tolist())
    if x.dtype == bool or not np.can_cast(x.dtype, np.clongdouble):
        raise ValueError(f"expected an array of numbers or paths, and this holds {x.dtype}")
    single, double = (np.complex64, np.complex128) if x.dtype.kind == "c" else (np.float32, float)
    return np.array(x, single if np.can_cast(x.dtype, single) else double, order="C")


def source_of(given: Input) -> Source:
    if isinstance(given, Fields):
        return numbers_of(given.x), None, given._answers.reading()
    if isinstance(given, _PATHS):
        return [path_of(given)]
    if isinstance(given, (list, tuple)) and all(isinstance(one, _PATHS) for one in given):
        return [path_of(one) for one in given]
    return numbers_of(given), None, []


def labels_of(labels: ArrayLike) -> NDArray[np.int32]:
    numbers = numbers_of(labels)
    if numbers.ndim != 1 or numbers.size == 0 or numbers.dtype.kind == "c":
        raise ValueError("labels must be a list of charges, one for each field")
    if not np.all((np.abs(numbers) < 2**31) & (numbers == np.rint(numbers))):
        raise ValueError("labels must be whole numbers")
    return numbers.astype(np.int32)
