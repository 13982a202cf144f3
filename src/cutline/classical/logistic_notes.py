"""Notes that binary and multinomial logistic regression share."""

from cutline.core.notes import Note, Severity

COMPLETE_SEPARATION_NOTE = Note(
    "complete_separation",
    "Complete separation: a linear rule classifies every observation correctly, so no finite "
    "estimate or standard error exists. The rule given is one that separates the classes; its "
    "coefficients are not estimates, and its scores are not calibrated log odds.",
    Severity.WARNING,
)
NOT_CONVERGED_NOTE = Note(
    "not_converged", "The iterations did not converge, so the coefficients are not the estimate."
)
