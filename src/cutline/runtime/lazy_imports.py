"""Submodules of other libraries that are executed only when one of their attributes is used."""

import sys
from collections.abc import Iterable
from importlib.util import LazyLoader, find_spec, module_from_spec


def defer_submodules(names: Iterable[str]) -> None:
    """Bind each of the dotted `names` in its package, which is imported, without executing it."""
    for name in names:
        spec = find_spec(name)
        if name in sys.modules or spec is None or spec.loader is None:
            continue
        spec.loader = LazyLoader(spec.loader)
        module = sys.modules[name] = module_from_spec(spec)
        spec.loader.exec_module(module)
        package_name, _, attribute = name.rpartition(".")
        setattr(sys.modules[package_name], attribute, module)
