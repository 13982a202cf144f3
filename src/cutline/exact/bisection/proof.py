"""Log the nodes of a bisection as ordinary boxes or cones; see `exact.proof_log`."""

from cutline.exact import proof_log
from cutline.exact.bisection.graph import NONE, SINKS, SOURCES
from cutline.exact.bisection.workspace import Bisection
from cutline.exact.proof_log import log_float, log_integer
from cutline.exact.task_context import TaskContext
from cutline.kernels.jit import noalloc_helper
from cutline.kernels.records import Record
from cutline.kernels.simd import signed


@noalloc_helper
def is_reversed(level: Record) -> bool:
    """Return whether a cone's generator points against the slot: it does in a negative half."""
    return level.high <= 0


@noalloc_helper
def get_cone_position(level: Record) -> float:
    """Return where the split of `level` cuts a cone's generator."""
    return 0.0 if level.low < 0 < level.high else 0.5


@noalloc_helper
def log_split(bisection: Bisection, level: Record, context: TaskContext) -> None:
    is_cone = bisection.is_cone
    log_integer(context, signed(proof_log.SPLIT_CONE if is_cone else proof_log.SPLIT))
    log_integer(context, level.slot)
    log_float(context, get_cone_position(level) if is_cone else (level.low + level.high) / 2)
    log_integer(context, signed(is_cone and is_reversed(level)))


@noalloc_helper
def log_child(bisection: Bisection, context: TaskContext) -> None:
    if bisection.is_cone:
        log_integer(context, signed(proof_log.CONE))
        log_integer(context, signed(True))


@noalloc_helper
def log_path(
    bisection: Bisection, index: int, sink: int, amount: int, context: TaskContext
) -> None:
    """Log the path that ends with `sink` and the source at `index` of the search."""
    if not (bisection.is_cone and len(context.log)):
        return
    points = bisection.graph.points
    search = bisection.search
    log_integer(context, signed(proof_log.FLOW))
    log_integer(context, amount)
    while True:
        log_integer(context, signed(points[SINKS, sink]))
        log_integer(context, signed(points[SOURCES, search.sources[index]]))
        if search.parents[index] == NONE:
            break
        sink = signed(bisection.flow.edge_sinks[search.parent_edges[index]])
        index = signed(search.parents[index])
    log_integer(context, signed(NONE))


@noalloc_helper
def log_pruning(bisection: Bisection, context: TaskContext) -> None:
    if bisection.is_cone:
        log_integer(context, signed(proof_log.PRUNE_CONE))
    elif len(context.log):
        points = bisection.graph.points
        flow = bisection.flow
        log_integer(context, signed(proof_log.MATCHING))
        log_integer(context, flow.edge_count)
        for edge in range(flow.edge_count):
            log_integer(context, signed(points[SOURCES, flow.edge_sources[edge]]))
            log_integer(context, signed(points[SINKS, flow.edge_sinks[edge]]))
            log_integer(context, flow.edge_amounts[edge])
        log_integer(context, signed(proof_log.PRUNE_BOX))
