"""Each method in the words of a methods section, to follow "fitted by"."""

from cutline import methods

METHOD_DESCRIPTIONS = {
    methods.MNM: "minimum misclassification, a branch-and-bound search over linear rules",
    "ip": "Shinmura's IP-OLDF, an integer program with a fixed intercept",
    "revised-ip": "Shinmura's Revised IP-OLDF, an integer program for the fewest errors",
    "revised-lp": "Shinmura's Revised LP-OLDF, a linear program for the least hinge loss",
    "revised-iplp": "Shinmura's Revised IPLP-OLDF, a linear program followed by an integer program",
    methods.FISHER: "Fisher's linear discriminant analysis",
    methods.QDA: "quadratic discriminant analysis",
    methods.LOGISTIC: "unpenalized logistic regression",
    methods.SVM: "a linear support vector machine",
    methods.FILTER: "linear discriminant analysis after Okwonu's Mahalanobis filter of outliers",
    methods.MCD: (
        "linear discriminant analysis without the outliers under the minimum covariance determinant"
    ),
    methods.SMOOTH: ("a smoothed 0-1 loss with a ridge penalty, tuned by inner cross-validation"),
    methods.SCORECARD: "a branch-and-bound search over scorecards with integer points",
}
