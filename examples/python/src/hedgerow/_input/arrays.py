"""What differs among NumPy, CuPy and PyTorch. Neither of the last two is imported unless the caller has done so."""

import sys
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.utils import _safe_indexing

from .. import _core
from .._errors import InputError

_FLOATS = ("float32", "float64")
_INTEGERS = tuple(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))
_WITHIN_FLOAT32 = ("bool", "int8", "uint8", "int16", "uint16", "float16", "bfloat16")
_DLPACK_GPUS = (2, 13)  # CUDA's device memory and its managed memory


def library_of(array: Any) -> Any:
    if type(array) is np.ndarray:
        return np
    for name, kind in (("cupy", "ndarray"), ("torch", "Tensor")):
        if isinstance(array, getattr(sys.modules.get(name), kind, ())):
            return sys.modules[name]
    return np


def _is_torch(array: Any) -> bool:
    return bool(library_of(array).__name__ == "torch")


def on_gpu(array: Any) -> bool:
    return hasattr(array, "__dlpack_device__") and array.__dlpack_device__()[0] in _DLPACK_GPUS


def device_of(array: Any) -> AbstractContextManager[Any]:
    """Makes the array's GPU its library's current one."""
    library = library_of(array)
    if library is np or not on_gpu(array):
        return nullcontext()
    manager: AbstractContextManager[Any] = library.cuda.device(array.device) if _is_torch(array) else array.device
    return manager


def unmasked(values: Any) -> Any:
    """NaN or NaT stands for what a masked array hides."""
    if not isinstance(values, np.ma.MaskedArray) or not values.mask.any():
        return values
    return np.where(values.mask, np.array("NaT", values.dtype) if values.dtype.kind in "mM" else np.nan, values.data)


def read_only(array: Any) -> Any:
    """Only NumPy has such views."""
    return np.broadcast_to(array, array.shape) if isinstance(array, np.ndarray) else array


def adopted(values: Any) -> Any:
    """Another library's array on a GPU, such as Numba's or JAX's, becomes CuPy's view of the same memory."""
    if library_of(values) is not np:
        return values
    if type(values).__module__.partition(".")[0] == "cudf" and values.ndim == 2:
        raise InputError("a cuDF frame cannot be read: give frame.to_arrow(), or for numbers alone frame.to_cupy()")
    if not hasattr(values, "__cuda_array_interface__"):
        return values
    try:
        return import_module("cupy").asarray(values)
    except ImportError as error:
        raise InputError(f"a {type(values).__name__} on a GPU needs CuPy: install it, or copy to the host") from error


def plain(values: Any) -> Any:
    """An array of one of the three libraries."""
    values = adopted(values)
    if library_of(values) is np:
        return np.asarray(unmasked(values))
    return values.detach() if _is_torch(values) else values


def to_numpy(array: Any) -> Any:
    if library_of(array) is np:
        return np.asarray(array)
    return array.cpu().numpy() if _is_torch(array) else array.get()


def beside(values: Any, like: Any) -> Any:
    """Copies a NumPy array to where another lives."""
    with device_of(like):
        return library_of(like).asarray(values, **_place_of(like))


def empty(shape: tuple[int, ...], like: Any) -> Any:
    library = library_of(like)
    with device_of(like):
        return library.empty(shape, dtype=library.float32, **_place_of(like))


def _place_of(array: Any) -> dict[str, Any]:
    return {"device": array.device} if _is_torch(array) else {}


def _type_of(array: Any) -> str:
    return str(array.dtype).removeprefix("torch.")


def as_type(array: Any, name: str) -> Any:
    with device_of(array):
        return array.to(getattr(library_of(array), name)) if _is_torch(array) else array.astype(name, copy=False)


def copy_as_floats(array: Any) -> Any:
    wide = floats(array, "X")
    with device_of(wide):
        return wide.clone() if _is_torch(wide) else wide.copy()


def rows_of(values: Any, order: Any) -> Any:
    """A copy of an array or a table with these rows."""
    values = adopted(values)
    if library_of(values) is np and not on_gpu(getattr(values, "data", None)):
        return _safe_indexing(values.tocsr() if hasattr(values, "tocsr") else values, order)
    like = values.data if hasattr(values, "tocsr") else values
    with device_of(like):
        return values[beside(order, like)]


def _among(array: Any, kept: tuple[str, ...], what: str) -> Any:
    if "complex" in _type_of(array):
        raise InputError(f"Complex data not supported: {what} must hold real numbers")
    if _type_of(array).startswith(("datetime", "timedelta")):
        raise InputError(f"{what} must hold numbers, not {_type_of(array)}: convert it to days or seconds")
    if _type_of(array) in kept:
        return array
    try:  # only the toolkit narrows, since it checks what that loses
        return as_type(array, "float32" if _type_of(array) in _WITHIN_FLOAT32 else "float64")
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must hold numbers: {error}") from error


def floats(values: Any, what: str) -> Any:
    return _among(plain(values), _FLOATS, what)


def numbers(array: Any, what: str) -> Any:
    """Leaves every type that the toolkit reads as it is."""
    return _among(array, ("bool", *_INTEGERS, *_FLOATS), what)


def ids(values: Any, what: str) -> Any:
    array = plain(values)
    if _type_of(array) not in _INTEGERS or array.ndim != 1:
        raise InputError(f"{what} must be one column of integers, not {array.ndim}-dimensional {_type_of(array)}")
    wide = as_type(array, "int64")
    with device_of(wide):
        return wide.contiguous() if _is_torch(wide) else wide.ravel()


def lend(array: Any, stream: int | None) -> _core.Array:
    """The stream is made to wait for the work that the array's library has queued on its current one."""
    if isinstance(array, np.ndarray):
        return _core.Array(array if array.flags.aligned else array.copy())
    with device_of(array):
        return _core.Array(array.__dlpack__(stream=stream if on_gpu(array) else None))
