"""The parts of Python's own C API that give the addresses behind objects."""

import ctypes
from ctypes import POINTER, c_char, c_char_p, c_int, c_ssize_t, c_void_p, py_object
from typing import Any

STRIDES = 0x18  # PyBUF_STRIDES. No format is asked for: NumPy has none for some types.


class BufferView(ctypes.Structure):
    _fields_ = [
        ("buf", c_void_p),
        ("obj", c_void_p),
        ("len", c_ssize_t),
        ("itemsize", c_ssize_t),
        ("readonly", c_int),
        ("ndim", c_int),
        ("format", c_char_p),
        ("shape", c_void_p),
        ("strides", c_void_p),
        ("suboffsets", c_void_p),
        ("internal", c_void_p),
    ]


def _declare(name: str, result: Any, *arguments: Any) -> Any:
    # A prototype of our own, since the attributes of ctypes.pythonapi are shared with all.
    return ctypes.PYFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))


has_buffer = _declare("PyObject_CheckBuffer", c_int, py_object)
get_buffer = _declare("PyObject_GetBuffer", c_int, py_object, POINTER(BufferView), c_int)
release_buffer = _declare("PyBuffer_Release", None, POINTER(BufferView))
is_contiguous = _declare("PyBuffer_IsContiguous", c_int, POINTER(BufferView), c_char)
capsule_name = _declare("PyCapsule_GetName", c_char_p, py_object)
capsule_pointer = _declare("PyCapsule_GetPointer", c_void_p, py_object, c_char_p)
new_bytes = _declare("PyBytes_FromStringAndSize", py_object, c_void_p, c_ssize_t)
bytes_address = _declare("PyBytes_AsString", c_void_p, py_object)
