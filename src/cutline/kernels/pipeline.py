"""A shorter compiler pipeline for functions that allocate nothing.

They contain only loops, scalar arithmetic, indexing and calls. So they need neither Numba's passes
for closures, `with` blocks and array expressions, nor its bookkeeping for reference counts.
"""

from collections import Counter
from typing import Any

from numba.core import ir, typed_passes, untyped_passes
from numba.core.analysis import compute_cfg_from_blocks, compute_use_defs
from numba.core.compiler import CompilerBase
from numba.core.compiler_machinery import PassManager, register_pass
from numba.core.lowering import Lower
from numba.core.targetconfig import ConfigStack


class _RegisterLower(Lower):
    """Keeps a variable that is assigned once in an LLVM register instead of a stack slot.

    Numba does so only within one basic block. Elsewhere it loads a whole workspace to read one
    field, and LLVM then splits each such load into one for every scalar in the workspace.
    """

    def _find_singly_assigned_variable(self) -> None:
        self._singly_assigned_vars = _find_register_variables(self.blocks)
        self._blk_local_varmap: dict[str, Any] = {}


def _find_register_variables(blocks: dict[int, Any]) -> set[str]:
    """Return the variables with one assignment that dominates all uses and is lowered first."""
    assignments = [
        (statement.target.name, label)
        for label, block in blocks.items()
        for statement in block.find_insts(ir.Assign)
    ]
    assignment_counts = Counter(name for name, _ in assignments)
    defining_labels = {name: label for name, label in assignments if assignment_counts[name] == 1}
    dominators = compute_cfg_from_blocks(blocks).dominators()
    for label, names in compute_use_defs(blocks).usemap.items():
        for name in names & defining_labels.keys():
            defining_label = defining_labels[name]
            if defining_label >= label or defining_label not in dominators.get(label, ()):
                del defining_labels[name]
    return set(defining_labels)


@register_pass(mutates_CFG=True, analysis_only=False)
class _RegisterLowering(typed_passes.NativeLowering):
    _name = "cutline_register_lowering"
    lowering_class = _RegisterLower


_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.DeadBranchPrune,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.InlineOverloads,
    _RegisterLowering,
    typed_passes.NoPythonBackend,
)


class NoallocCompiler(CompilerBase):
    """The `pipeline_class` of functions that are compiled without reference counting."""

    def define_pipelines(self) -> list[PassManager]:
        self.state.type_annotation = None  # only `inspect_types` reads it
        # A helper is compiled once for each set of its callers' flags. This copy of the flags is
        # only that cache key, so a kernel still gets its wrapper.
        ConfigStack().top().no_cpython_wrapper = True
        manager = PassManager("noalloc")
        for compiler_pass in _PASSES:
            manager.add_pass(compiler_pass)
        manager.finalize()
        return [manager]
