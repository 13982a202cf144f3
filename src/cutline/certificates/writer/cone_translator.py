"""Translate the cone engine's proof log into certificate steps."""

from dataclasses import dataclass, field

import numpy as np

from cutline.certificates.checker.steps import Kind
from cutline.certificates.writer.blocks import BlockWriter
from cutline.core.arrays import Ints
from cutline.exact import proof_log

_PATH_TERMINATOR = -1


@dataclass(slots=True)
class _ConeStep:
    """The operands of one CONE step, with points numbered as in the file."""

    inherits_flow: int
    amounts: list[int] = field(default_factory=list)
    pair_counts: list[int] = field(default_factory=list)
    points: list[int] = field(default_factory=list)
    # The assumption indices and the multipliers of each implied (sink, source).
    implied_pairs: dict[tuple[int, int], tuple[list[int], list[float]]] = field(
        default_factory=dict
    )

    def write_to(self, writer: BlockWriter) -> None:
        """Write the step, without the implied pairs that are on no path."""
        term_pairs: list[int] = []
        assumption_indices: list[int] = []
        multipliers: list[float] = []
        if self.implied_pairs:
            for index, pair in enumerate(zip(self.points[::2], self.points[1::2], strict=True)):
                if terms := self.implied_pairs.get(pair):
                    pair_assumptions, pair_multipliers = terms
                    term_pairs += [index] * len(pair_assumptions)
                    assumption_indices += pair_assumptions
                    multipliers += pair_multipliers
        header = [self.inherits_flow, len(self.amounts), *self.amounts, *self.pair_counts]
        integers = header + self.points + term_pairs + assumption_indices
        writer.add_step(Kind.CONE, integers, multipliers)


def translate_cone_log(writer: BlockWriter, point_ids: Ints, log: Ints) -> None:
    """Write the steps of one task's log. `point_ids` numbers the points as the file does."""
    integers = log.tolist()
    reals = log.view(np.float64)
    ids = point_ids.take(log, mode="clip").tolist()  # meaningful where the log has a point
    index = 0
    while index < len(integers):
        assert integers[index] == proof_log.CONE
        step = _ConeStep(inherits_flow=integers[index + 1])
        index += 2
        while (kind := integers[index]) in (proof_log.FLOW, proof_log.IMPLIED_PAIR):
            start = index + 1
            if kind == proof_log.FLOW:
                stop = integers.index(_PATH_TERMINATOR, start)
                step.amounts.append(integers[start])
                step.pair_counts.append((stop - start) // 2)
                step.points += ids[start + 1 : stop]
                index = stop + 1
            else:
                index = start + 3 + 2 * integers[start + 2]
                terms = (integers[start + 3 : index : 2], reals[start + 4 : index : 2].tolist())
                step.implied_pairs[ids[start + 1], ids[start]] = terms
        step.write_to(writer)

        start = index + 1
        match kind:
            case proof_log.PRUNE_CONE:
                index = start
                writer.add_step(Kind.PRUNE_CONE)
            case proof_log.SPLIT_CONE:
                index = start + 3
                writer.add_step(Kind.SPLIT_CONE, integers[start:index:2], reals[start + 1])
            case proof_log.SPLIT_RAYS:
                index = start + 3
                writer.add_step(Kind.SPLIT_RAYS, integers[start : start + 2], reals[start + 2])
            case proof_log.SUBDIVIDE_CONE:
                index = start + 1
                writer.add_step(Kind.SUBDIVIDE_CONE, integers[start])
            case proof_log.BRANCH_ON_PAIR:
                index = start + 2
                writer.add_step(Kind.BRANCH_ON_PAIR, ids[start:index])
            case _:
                raise AssertionError(f"A cone's log ends with an entry of kind {kind}.")
