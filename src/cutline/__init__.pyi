# The public names, which `__init__.py` imports lazily.

from cutline.certificates.checker.steps import CertificateError as CertificateError
from cutline.certificates.checker.verify import Verified as Verified
from cutline.certificates.checker.verify import verify as verify
from cutline.certificates.writer.certify import certify as certify
from cutline.classical.inference.result import Statistics as Statistics
from cutline.classical.inference.statistics import (
    discriminant_statistics as discriminant_statistics,
)
from cutline.core.errors import InputError as InputError
from cutline.core.pairwise_solution import PairwiseSolution as PairwiseSolution
from cutline.core.rule import LinearRule as LinearRule
from cutline.core.rule import MulticlassLinearRule as MulticlassLinearRule
from cutline.core.rule import MulticlassQuadraticRule as MulticlassQuadraticRule
from cutline.core.rule import PairwiseRule as PairwiseRule
from cutline.core.rule import QuadraticRule as QuadraticRule
from cutline.core.serialization import SavedRule as SavedRule
from cutline.core.serialization import load_rule as load_rule
from cutline.core.serialization import save_rule as save_rule
from cutline.core.solution import Solution as Solution
from cutline.estimators.base import FitWarning as FitWarning
from cutline.estimators.classical import LogisticDiscriminant as LogisticDiscriminant
from cutline.estimators.classical import QuadraticDiscriminant as QuadraticDiscriminant
from cutline.estimators.exact import MinErrorDiscriminant as MinErrorDiscriminant
from cutline.estimators.fisher import FisherDiscriminant as FisherDiscriminant
from cutline.estimators.oldf import IPOLDF as IPOLDF
from cutline.estimators.oldf import RevisedIPLPOLDF as RevisedIPLPOLDF
from cutline.estimators.oldf import RevisedIPOLDF as RevisedIPOLDF
from cutline.estimators.oldf import RevisedLPOLDF as RevisedLPOLDF
from cutline.estimators.robust import FilterDiscriminant as FilterDiscriminant
from cutline.estimators.robust import RobustDiscriminant as RobustDiscriminant
from cutline.estimators.smooth import SmoothDiscriminant as SmoothDiscriminant
from cutline.estimators.svm import MarginDiscriminant as MarginDiscriminant
from cutline.exact.solve import solve as solve
from cutline.report.plots.coefficient_space import plot_coefficient_space as plot_coefficient_space
from cutline.report.plots.distances import plot_distances as plot_distances
from cutline.report.plots.rules import plot_boundary as plot_boundary
from cutline.report.plots.rules import plot_roc as plot_roc
from cutline.report.plots.rules import plot_scores as plot_scores
from cutline.report.plots.selection import plot_best_subsets as plot_best_subsets
from cutline.report.plots.selection import plot_matryoshka as plot_matryoshka
from cutline.report.plots.studies import plot_contamination as plot_contamination
from cutline.report.plots.studies import plot_subset_errors as plot_subset_errors
from cutline.report.plots.studies import plot_validation as plot_validation
from cutline.studies.papers.data import cpd_stand_in as cpd_stand_in
from cutline.studies.papers.data import paper_table as paper_table
from cutline.studies.papers.okwonu import reproduce_okwonu as reproduce_okwonu
from cutline.studies.papers.shinmura import reproduce_shinmura as reproduce_shinmura
from cutline.studies.selection.all_subsets import subsets as subsets
from cutline.studies.selection.best_subsets import best_subsets as best_subsets
from cutline.studies.selection.matryoshka import matryoshka as matryoshka
from cutline.studies.simulation.simulate import simulate as simulate
from cutline.studies.validation.cross_validation import validate as validate
from cutline.studies.validation.permutation import permutation_test as permutation_test
from cutline.tables.dataset import Dataset as Dataset
from cutline.tables.dataset import read_dataset as read_dataset
