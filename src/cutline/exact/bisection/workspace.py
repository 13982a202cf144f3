"""The state of a bisection. Its large records are not initialized until a node uses them."""

from typing import NamedTuple

import numpy as np

from cutline.exact.bisection.flow import FLOW_DTYPE
from cutline.exact.bisection.graph import GRAPH_DTYPE, MAX_VERTICES, MAX_WORDS
from cutline.exact.bisection.quantization import QUANTIZER_DTYPE
from cutline.exact.bisection.region import MAX_SLOTS, REGION_DTYPE
from cutline.kernels.records import Record, Records
from cutline.kernels.simd import create_aligned_record

MAX_BISECTION_DEPTH = 32

# A breadth-first search. What a failed one reaches stays marked, since no path leads out of it.
_SEARCH_DTYPE = np.dtype(
    [
        ("unreached", np.int64, MAX_WORDS),  # a bit for each sink that no failed search has reached
        ("unvisited", np.int64, MAX_WORDS),  # the same, including the current search
        ("source_count", np.int64),
        ("sources", np.int32, MAX_VERTICES),  # the queue
        ("parents", np.int32, MAX_VERTICES),  # indices into the queue
        ("parent_edges", np.int32, MAX_VERTICES),
        ("is_reached", np.int8, MAX_VERTICES),
    ]
)
# The branching rule's sums over its pairs, by slot.
_ESTIMATES_DTYPE = np.dtype(
    [
        ("centers", np.float64, MAX_SLOTS),
        ("half_widths", np.float64, MAX_SLOTS),  # 0 for a ray
        ("gains", np.float64, MAX_SLOTS),
        ("influences", np.float64, MAX_SLOTS),
        ("tied_influences", np.float64, MAX_SLOTS),  # of the pairs that tie at the anchor
        ("unused", np.int64, MAX_WORDS),  # a bit for each unreached sink that is in no pair yet
        ("pair_count", np.int64),
    ]
)
# A split, and the node that was split.
_LEVEL_DTYPE = np.dtype(
    [
        ("slot", np.int64),
        ("low", np.float64),
        ("high", np.float64),
        ("anchor", np.float64),
        ("change_count", np.int64),  # of the flow
        ("gap", np.int64),
        ("stall_count", np.int64),  # consecutive nodes, up to this one, that left the gap unchanged
        ("near_margin", np.int64),  # for the children
        ("is_upper", np.bool_),  # which child the path goes through; the lower one is first
    ],
    align=True,
)


class Bisection(NamedTuple):
    region: Record
    quantizer: Record
    graph: Record
    flow: Record
    search: Record
    estimates: Record
    levels: Records  # the path from the root to the current region
    # A cone has exact ties, so pairs guide its splits. It also has its own entries in a proof log.
    is_cone: bool


def create_bisection(*, is_cone: bool) -> Bisection:
    return Bisection(
        region=create_aligned_record(REGION_DTYPE),
        quantizer=create_aligned_record(QUANTIZER_DTYPE),
        graph=create_aligned_record(GRAPH_DTYPE),
        flow=create_aligned_record(FLOW_DTYPE),
        search=create_aligned_record(_SEARCH_DTYPE),
        estimates=create_aligned_record(_ESTIMATES_DTYPE),
        levels=np.empty(MAX_BISECTION_DEPTH, _LEVEL_DTYPE),
        is_cone=is_cone,
    )
