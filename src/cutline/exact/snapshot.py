"""The state of a search for a linear rule, as the arrays of a checkpoint."""

import hashlib
import json
import math
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cutline.core.arrays import Floats
from cutline.core.errors import InputError
from cutline.core.solution import PartProof, ProofPlan
from cutline.exact.boxes.coplanar import CoplanarSubproblem
from cutline.exact.incumbent import Incumbent
from cutline.exact.linear_engine import LinearEngine
from cutline.exact.portfolio import get_engine_type
from cutline.exact.presolve.whitening import WhitenedData
from cutline.exact.search.checkpoint import Arrays, CheckpointFile
from cutline.exact.search.tree import SearchTree

# Increase it when an engine's tasks change. Older files then give only their rules and bound.
_TASK_FORMAT_VERSION = 3
_PLAN_FIELDS = ("bound", "engine_name", "engine_parameters")


class Snapshot(NamedTuple):
    rules: Floats
    proof_plan: ProofPlan
    main_tree: SearchTree[Incumbent] | None


class SnapshotStore:
    """Saves and loads the snapshots of a search on `data`."""

    def __init__(self, file: CheckpointFile, data: WhitenedData) -> None:
        self.file = file
        self._data = data
        self._problem_hash = _hash_arrays(data.signed_rows[: data.point_count], data.costs)
        if data.cap.label:
            self._problem_hash += f" {data.cap.label:+g} {data.cap.limit}"
        # Another processor may round the whitening differently, and the tasks depend on it.
        self._tree_hash = _hash_arrays(data.axes, data.centers, np.array([_TASK_FORMAT_VERSION]))

    def save_snapshot(self, snapshot: Snapshot) -> None:
        arrays: dict[str, ArrayLike] = {"problem_hash": self._problem_hash, "rules": snapshot.rules}
        arrays |= _add_prefix("proof", _serialize_plan(snapshot.proof_plan))
        if snapshot.main_tree is not None:
            arrays["tree_hash"] = self._tree_hash
            arrays |= _serialize_tree(snapshot.main_tree)
        self.file.save_arrays(arrays)

    def load_snapshot(self) -> Snapshot | None:
        arrays = self.file.load_arrays()
        if arrays is None:
            return None
        if arrays["problem_hash"] != self._problem_hash:
            raise InputError(
                f"The checkpoint {self.file.path} is of a search on other rows, columns, "
                "weights or constraints. Name another file."
            )
        plan = _deserialize_plan(_select_prefix("proof", arrays))
        has_tree = arrays.get("tree_hash") == self._tree_hash
        tree = _deserialize_tree(arrays, self._data) if has_tree else None
        return Snapshot(arrays["rules"], plan, tree)


def _serialize_plan(plan: ProofPlan) -> Arrays:
    """The parts are concatenated, as a file with thousands of arrays would be slow."""
    arrays = {name: np.asarray(getattr(plan, name)) for name in _PLAN_FIELDS}
    if plan.parts:
        plans = [part.plan for part in plan.parts]
        parameters = [part_plan.engine_parameters for part_plan in plans]
        arrays |= {
            "part_bounds": np.array([part_plan.bound for part_plan in plans]),
            "part_engines": np.array([part_plan.engine_name for part_plan in plans]),
            "part_sizes": np.array([len(part.members) for part in plan.parts]),
            "part_members": np.concatenate([part.members for part in plan.parts]),
            "part_shapes": np.array([json.dumps(array.shape) for array in parameters]),
            "part_parameters": np.concatenate([array.ravel() for array in parameters]),
        }
    return arrays


def _deserialize_plan(arrays: Arrays) -> ProofPlan:
    plan = ProofPlan(int(arrays["bound"]), str(arrays["engine_name"]), arrays["engine_parameters"])
    if "part_bounds" not in arrays:
        return plan
    shapes = [json.loads(shape) for shape in arrays["part_shapes"].tolist()]
    parameter_stops = np.cumsum([math.prod(shape) for shape in shapes])
    parameters = np.split(arrays["part_parameters"], parameter_stops[:-1])
    plans = map(
        ProofPlan,
        arrays["part_bounds"].tolist(),
        arrays["part_engines"].tolist(),
        map(np.reshape, parameters, shapes, strict=True),
        strict=True,
    )
    members = np.split(arrays["part_members"], arrays["part_sizes"].cumsum()[:-1])
    return plan._replace(parts=tuple(map(PartProof, members, plans, strict=True)))


def _serialize_tree(tree: SearchTree[Incumbent]) -> dict[str, ArrayLike]:
    engine = cast(LinearEngine, tree.engine)
    arrays: dict[str, ArrayLike] = {
        "engine_name": engine.name,
        "engine_parameters": engine.parameters,
        "cutoff": tree.cutoff,
        "unresolved_bound": tree.unresolved_bound,
        "work": tree.work,
        "task_count": len(tree.tasks),
        "subproblem_count": len(tree.pending_subproblems),
    }
    for index, task in enumerate(tree.tasks):
        arrays |= _add_prefix(f"task {index}", engine.serialize_task(task))
    for index, subproblem in enumerate(tree.pending_subproblems.values()):
        arrays |= _add_prefix(f"subproblem {index}", subproblem._asdict())
    return arrays


def _deserialize_tree(arrays: Arrays, data: WhitenedData) -> SearchTree[Incumbent]:
    engine = get_engine_type(str(arrays["engine_name"]))(data, arrays["engine_parameters"])
    tasks = [
        engine.deserialize_task(_select_prefix(f"task {index}", arrays))
        for index in range(int(arrays["task_count"]))
    ]
    tree = SearchTree(
        engine,
        tasks,
        cutoff=int(arrays["cutoff"]),
        unresolved_bound=int(arrays["unresolved_bound"]),
        work=int(arrays["work"]),
    )
    for index in range(int(arrays["subproblem_count"])):
        fields = _select_prefix(f"subproblem {index}", arrays)
        subproblem = CoplanarSubproblem(
            fields["members"],
            fields["plane"],
            int(fields["fixed_cost"]),
            int(fields.get("cap_limit", 0)),
        )
        tree.pending_subproblems[subproblem.key] = subproblem
    return tree


def _add_prefix(prefix: str, arrays: Arrays) -> dict[str, ArrayLike]:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def _select_prefix(prefix: str, arrays: Arrays) -> Arrays:
    return {
        name.removeprefix(f"{prefix}/"): array
        for name, array in arrays.items()
        if name.startswith(f"{prefix}/")
    }


def _hash_arrays(*arrays: NDArray[Any]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(repr(array.shape).encode())
        digest.update((array + 0).tobytes())  # adding 0 maps -0.0 to 0.0
    return digest.hexdigest()
