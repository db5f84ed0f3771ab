"""The variables of a file: through SciPy up to version 7, and h5py for 7.3."""

from __future__ import annotations

import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from ...runtime import TooLargeError, require_memory
from .values import Opaque, cells

# An array this large that was not asked for is a signal, not a column of the trials.
_LARGEST_UNASKED = 10**7
_ADVICE = "name the spikes with variable= (--variable), or save them in a file of their own"
_NUMERIC = {"double", "single", "logical", "canonical empty"}


def load(file: Path, asked: set[str] | None) -> dict[str, Any]:
    """Return the variables; if some are `asked` for, large arrays among the rest are skipped."""
    import h5py

    try:
        if h5py.is_hdf5(file):
            with h5py.File(file, "r") as root:
                return _Hdf5(root, asked).variables()
        return _load_v5(file, asked)
    except (TooLargeError, PermissionError):
        raise
    except Exception as error:  # on damaged bytes, the libraries raise errors of every type
        raise ValueError(f"this is not a MATLAB file, or it is damaged ({error})") from None


def _load_v5(file: Path, asked: set[str] | None) -> dict[str, Any]:
    import scipy.io

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            listing = scipy.io.whosmat(str(file))
        except TypeError:  # SciPy cannot list a file that holds a table or a string
            listing = []
        sizes = {name: 0 if kind == "sparse" else math.prod(shape) for name, shape, kind in listing}
        names = [n for n in sizes if asked is None or n in asked or sizes[n] <= _LARGEST_UNASKED]
        require_memory(8 * sum(sizes[name] for name in names), "the variables", _ADVICE)
        found = scipy.io.loadmat(str(file), variable_names=names if listing else None)
    return {name: _from_scipy(value) for name, value in found.items() if name[:2] != "__"}


def _from_scipy(value: Any) -> Any:
    if type(value) is not np.ndarray:
        if value is None:
            return {}
        return value if hasattr(value, "tocoo") else Opaque("object, such as a table or string")
    if value.dtype.kind == "U":
        return _text(value.ravel().tolist())
    if value.dtype.names:
        names = value.dtype.names
        return _structs(
            [{n: _from_scipy(one[n]) for n in names} for one in value.flat], value.shape
        )
    if value.dtype == object:
        return cells(map(_from_scipy, value.flat), value.shape)
    return value


def _text(rows: list[str]) -> Any:
    """Return one row as text, and a char matrix as cells without its padding."""
    return cells(map(str.rstrip, rows), (len(rows), 1)) if len(rows) > 1 else "".join(rows)


def _structs(elements: list[dict[str, Any]], shape: tuple[int, ...]) -> Any:
    return elements[0] if len(elements) == 1 else cells(elements, shape)


class _Hdf5:
    """Version 7.3 stores arrays transposed, and cells as references."""

    def __init__(self, root: Any, asked: set[str] | None) -> None:
        self._root = root
        self._asked = asked
        self._decoded: dict[Any, Any] = {}

    def variables(self) -> dict[str, Any]:
        return {
            name: self._value(node, self._asked is None or name in self._asked)
            for name, node in self._root.items()
            if name[0] != "#"
        }

    def _value(self, node: Any, wanted: bool) -> Any:
        # Many cells refer to one object, such as the empty array.
        key = (node.id, wanted)
        if key not in self._decoded:
            self._decoded[key] = self._decode(node, wanted)
        return self._decoded[key]

    def _decode(self, node: Any, wanted: bool) -> Any:
        kind = np.asarray(node.attrs.get("MATLAB_class", "")).astype(str).item()
        if "MATLAB_sparse" in node.attrs:
            return _sparse(node)
        if kind and kind not in {*_NUMERIC, "cell", "struct", "char"} and "int" not in kind[:4]:
            return Opaque(kind)
        if node.attrs.get("MATLAB_empty", 0):
            return "" if kind == "char" else np.empty((0, 0))
        if hasattr(node, "keys"):
            return self._struct(node, wanted)
        if not wanted and node.size > _LARGEST_UNASKED:
            return np.empty((0, 0))
        require_memory(node.size * node.dtype.itemsize, f"the array {node.name}", _ADVICE)
        array = np.atleast_2d(node[()]).T
        if array.dtype == object:
            return cells((self._value(self._root[to], wanted) for to in array.flat), array.shape)
        if kind == "char":
            return _text([row.astype("<u2").tobytes().decode("utf-16-le") for row in array])
        return array

    def _struct(self, group: Any, wanted: bool) -> Any:
        fields = {name: self._value(node, wanted) for name, node in group.items()}
        # In a struct array, each field is an array of references with no class of its own.
        if not fields or not all(
            getattr(node, "dtype", None) == np.dtype(object) and "MATLAB_class" not in node.attrs
            for node in group.values()
        ):
            return fields
        columns = [column.flat for column in fields.values()]
        elements = [dict(zip(fields, row, strict=True)) for row in zip(*columns, strict=True)]
        return _structs(elements, next(iter(fields.values())).shape)


def _sparse(group: Any) -> Any:
    import scipy.sparse

    starts = group["jc"][()].astype(np.int64)
    rows, entries = (np.asarray(group.get(name, [])) for name in ("ir", "data"))
    shape = (int(group.attrs["MATLAB_sparse"]), len(starts) - 1)
    matrix = scipy.sparse.csc_matrix((entries, rows.astype(np.int64), starts), shape)
    matrix.check_format()
    return matrix
