"""Link and optimize each kernel once, together with everything that it calls.

Numba links every function with its callees, optimizes it and emits its machine code, and then does
all that again inside each caller. Only a function with a Python wrapper is ever entered, so the
others can stay as separate modules of LLVM IR.
"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from llvmlite import binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

_FUNCTION_PREFIX = "_ZN08NumbaEnv"  # of a global that each compiled Python function has
_WRAPPER_PREFIXES = ("_ZN7cpython", "cfunc.")
_REFERENCE_COUNT_FUNCTIONS = ("NRT_incref", "NRT_decref")


class _DetachedCodegen:
    """The code generator of a library without machine code, which has no environment to set."""

    def set_env(self, name: str, environment: Any) -> None:
        pass


class _DeferredLibrary(JITCodeLibrary):
    """Skips linking, optimization and code generation if its function has no wrapper."""

    _linking_libraries: list[Any]
    _is_link_only = False
    _has_reference_counts = False

    @property
    def codegen(self) -> Any:
        return _DetachedCodegen() if self._is_link_only else self._codegen

    def add_llvm_module(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        self._final_module.link_in(module)

    def finalize(self) -> None:
        module = self._final_module
        self._is_link_only = any(
            variable.name.startswith(_FUNCTION_PREFIX) for variable in module.global_variables
        ) and not any(function.name.startswith(_WRAPPER_PREFIXES) for function in module.functions)
        self._reload_init.update(*(callee._reload_init for callee in self._linking_libraries))
        if self._is_link_only:
            self._finalized = True
        else:
            self._link_callees(module)
            self._linking_libraries = []
            super().finalize()

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0 if self._is_link_only else super().get_pointer_to_function(name)

    def _get_module_for_linking(self) -> Any:
        """Return the module with its callees, for a caller that another library class compiles."""
        module = super()._get_module_for_linking()
        if self._is_link_only:
            module = module.clone()
            self._link_callees(module)
        return module

    def _link_callees(self, module: Any) -> None:
        """Link each direct or indirect callee into `module` once."""
        # The linker drops a function that nothing calls yet, so callers come first.
        for library in reversed(_sort_callees(self, {})):
            module.link_in(JITCodeLibrary._get_module_for_linking(library), preserve=True)

    def _optimize_final_module(self) -> None:
        module = self._final_module
        self._has_reference_counts = any(
            function.name in _REFERENCE_COUNT_FUNCTIONS for function in module.functions
        )
        if self._has_reference_counts:
            super()._optimize_final_module()  # also prunes the reference counting
            return
        _set_helper_linkage(module, llvm.Linkage.internal)
        _remove_unused_arguments(module, self._codegen._pass_builder())
        # LLVM inlines an internal function with one caller whatever its size, and its time is
        # superlinear in the size of a function.
        _set_helper_linkage(module, llvm.Linkage.linkonce_odr)
        manager, pass_builder = self._codegen._module_pass_manager()
        manager.run(module, pass_builder)
        # Another kernel's copy of a helper has the same name, but may have other arguments.
        _set_helper_linkage(module, llvm.Linkage.internal)

    def _finalize_specific(self) -> None:
        with nullcontext() if self._has_reference_counts else _keep_conditional_moves():
            super()._finalize_specific()  # emits the machine code


def _sort_callees(library: Any, visited: dict[Any, None]) -> dict[Any, None]:
    """Add the callees of `library` to the ordered set `visited`, each after its own callees."""
    for callee in library._linking_libraries:
        if callee not in visited:
            if isinstance(callee, _DeferredLibrary):
                _sort_callees(callee, visited)
            visited[callee] = None
    return visited


def _set_helper_linkage(module: Any, linkage: llvm.Linkage) -> None:
    for function in module.functions:
        if function.linkage != llvm.Linkage.external:
            function.linkage = linkage


def _remove_unused_arguments(module: Any, pass_builder: Any) -> None:
    """Numba passes every scalar of a workspace as an argument, and a helper reads few of them."""
    manager = llvm.create_new_module_pass_manager()
    manager.add_sroa_pass()
    manager.add_instruction_combine_pass()
    manager.add_ipsccp_pass()
    manager.add_simplify_cfg_pass()
    manager.add_dead_arg_elimination_pass()
    manager.run(module, pass_builder)


@contextmanager
def _keep_conditional_moves() -> Iterator[None]:
    """On x86, LLVM turns some into branches, which the data of a search make unpredictable."""
    if not llvm.get_process_triple().startswith("x86_64"):
        yield
        return
    llvm.set_option("cutline", "--x86-cmov-converter=false")
    try:
        yield
    finally:
        llvm.set_option("cutline", "--x86-cmov-converter=true")


@contextmanager
def defer_optimization() -> Iterator[None]:
    """Inside the block, functions without a wrapper are compiled only as part of their callers."""
    codegen = cpu_target.target_context.codegen()
    with global_compiler_lock:
        previous_class = codegen._library_class
        codegen._library_class = _DeferredLibrary
        try:
            yield
        finally:
            codegen._library_class = previous_class
