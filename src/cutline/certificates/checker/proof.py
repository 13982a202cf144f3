"""One proof that every rule costs at least a bound on a set of points."""

from cutline.certificates.checker.box_tree import AddObligation, BoxTreeChecker
from cutline.certificates.checker.cone_tree import ConeTreeChecker
from cutline.certificates.checker.context import ProofContext
from cutline.certificates.checker.coordinates import Box
from cutline.certificates.checker.fork_tree import ForkTreeChecker
from cutline.certificates.checker.misclassified import MisclassifiedPoints
from cutline.certificates.checker.steps import CertificateError, Kind


def check_proof(context: ProofContext, add_obligation: AddObligation) -> None:
    """Check the tree that follows a PROOF step. Raises `CertificateError` at its first failure."""
    try:
        _check_tree(context, add_obligation)
    except CertificateError:
        context.check_pending_claims()  # a deferred step is earlier, so its failure has priority
        raise
    context.check_pending_claims()


def _check_tree(context: ProofContext, add_obligation: AddObligation) -> None:
    """Dispatch on the root step."""
    root = context.read_step()
    coordinates = context.coordinates
    if root.kind == Kind.FACES and coordinates is not None:
        BoxTreeChecker(context, coordinates, add_obligation).check_tree(root)
    elif root.kind == Kind.ROOT_CONES:
        ConeTreeChecker(context).check_tree(root)
    else:
        axis_count = 1 if coordinates is None else coordinates.points.shape[1]
        cube = Box((-1.0,) * axis_count, (1.0,) * axis_count)
        ForkTreeChecker(context, cube, MisclassifiedPoints(context.weight)).check_tree(root)
