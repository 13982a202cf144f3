"""A content-addressed, checksummed disk cache for compiled kernels.

Numba's own cache checks only a kernel's own source file, so a caller keeps a stale callee after an
upgrade. It also raises on a damaged entry and ignores a read-only directory.
"""

import hashlib
import os
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys

from cutline.core.errors import InputError
from cutline.runtime.files import atomic_write

CHECKSUM_BYTES = hashlib.sha256().digest_size
KEY_DIGITS = 32  # short enough for the 260-character path limit of Windows

# Kernels can reach only module-level names, so indented imports do not matter.
_FROM_IMPORT = re.compile(rb"^from ([\w.]+) import (\([^)]*|.*)", re.MULTILINE)


class KernelCache(caching.NullCache):
    """Stores one file for each combination of kernel, signature, source, toolchain and CPU."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._package = function.__module__.partition(".")[0]
        # Hashed at import: the files may be upgraded before the first call.
        source_hash = _hash_reachable_source(function.__module__)
        self._identity = (function.__module__, function.__qualname__, source_hash)

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        # Loading needs only the runtime. `target_context.refresh()` would import all of Numba's
        # compiler and scipy.linalg.
        rtsys.initialize(target_context)
        file_name = self._get_file_name(signature, target_context.codegen())
        for directory in _list_cache_directories(self._package):
            with suppress(OSError):
                content = (directory / file_name).read_bytes()
                checksum, payload = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
                if hashlib.sha256(payload).digest() == checksum:
                    return compiler.CompileResult._rebuild(target_context, *pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # the code holds addresses of this process
            return
        payload = serialize.dumps(result._reduce())
        file_name = self._get_file_name(signature, result.codegen)
        for directory in _list_cache_directories(self._package):
            with suppress(OSError, InputError):
                directory.mkdir(parents=True, exist_ok=True)
                with atomic_write(directory / file_name) as file:
                    file.write(hashlib.sha256(payload).digest() + payload)
                return

    def _get_file_name(self, signature: Any, codegen: Any) -> str:
        toolchain = (sys.version, numba.__version__, np.__version__, codegen.magic_tuple())
        settings = (numba.config.BOUNDSCHECK, int(numba.config.OPT))
        key = repr((self._identity, str(signature), toolchain, settings))
        return hashlib.sha256(key.encode()).hexdigest()[:KEY_DIGITS] + ".kernel"


def has_writable_cache(package: str = "cutline") -> bool:
    for directory in _list_cache_directories(package):
        with suppress(OSError):
            directory.mkdir(parents=True, exist_ok=True)
            if os.access(directory, os.W_OK):
                return True
    return False


def _list_cache_directories(package: str) -> list[Path]:
    """Return the directories to read, in order. Writes go to the first that accepts them."""
    if configured := os.environ.get("NUMBA_CACHE_DIR"):
        preferred = Path(configured) / package
    else:
        preferred = _get_package_directory(package) / "__pycache__" / "kernels"
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    return [preferred, user_cache / package] if user_cache.is_absolute() else [preferred]


def _get_package_directory(package: str) -> Path:
    return Path(next(iter(sys.modules[package].__path__)))


@cache
def _hash_reachable_source(module: str) -> str:
    """Hash the source of `module` and of every module of its package that it imports."""
    reachable, pending = set(), [module]
    while pending:
        name = pending.pop()
        if name not in reachable:
            reachable.add(name)
            pending += _scan_module(name)[1]
    return hashlib.sha256(b"".join(_scan_module(name)[0] for name in sorted(reachable))).hexdigest()


@cache
def _scan_module(module: str) -> tuple[bytes, list[str]]:
    """Return the hash of a module's source, and the modules of its package that it imports."""
    package, *parts = module.split(".")
    path = _get_package_directory(package).joinpath(*parts)
    if path.is_dir():
        path /= "__init__"
    try:
        source = path.with_suffix(".py").read_bytes()
    except FileNotFoundError:  # a namespace package
        return b"", []
    imported = []
    for origin, names in _FROM_IMPORT.findall(source):
        origin = origin.decode()
        if origin.partition(".")[0] == package:
            imported.append(origin)
            if hasattr(sys.modules.get(origin), "__path__"):
                imported += [f"{origin}.{name}" for name in re.findall(r"\w+", names.decode())]
    return hashlib.sha256(source).digest(), imported
