"""How the renderer's functions are compiled and cached."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

from datasets_etcap.simulator import camera, finishes

# Compiled code allocates nothing, so it can do without reference counts. Fast-math stays off: two triangles
# leave no crack between them only if both round their shared edge alike.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

_SOURCES = [*sorted(Path(__file__).parent.glob("*.py")), Path(camera.__file__), Path(finishes.__file__)]
_SOURCES_HASH = zlib.crc32(b"".join(path.read_bytes() for path in _SOURCES))


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that only other compiled functions call."""
    return numba.njit(function, forceinline=True, no_cpython_wrapper=True, **_OPTIONS)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls. It releases the GIL, and its machine code is kept on disk."""
    # numba watches only the function's own file, and would serve stale code after a change to one it calls.
    function.__qualname__ += f"_{_SOURCES_HASH:08x}"
    try:
        return numba.njit(function, nogil=True, cache=True, **_OPTIONS)
    except RuntimeError:  # neither the install nor the user's cache can be written to
        return numba.njit(function, nogil=True, **_OPTIONS)
