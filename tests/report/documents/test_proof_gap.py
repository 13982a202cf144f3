import math

import numpy as np
from enumeration import generate_gaussians

from cutline.core.rule import LinearRule
from cutline.core.sample import make_sample
from cutline.core.solution import Solution
from cutline.report.documents.proof_gap import describe_gap

SAMPLE = make_sample(*generate_gaussians(4000, 22))


def format_gap(status, proof_work):
    rule = LinearRule(np.ones(22), 0.0)
    solution = Solution(
        rule, SAMPLE.classes, 800, 200, status, 1, False, log_proof_work=math.log(proof_work)
    )
    return " ".join(describe_gap(solution, SAMPLE, can_prove_subsets=True))


def test_unreachable_proof_suggests_fewer_predictors_and_no_more_time():
    text = format_gap("time limit", 1e50)
    assert "error rate is between 5 % and 20 %" in text
    assert "--max-features 2" in text
    assert "--time-limit" not in text


def test_reachable_proof_suggests_more_time():
    assert "--time-limit" in format_gap("work limit", 1e12)


def test_interrupted_search_has_error_rates_and_no_advice():
    expected = "The lowest possible error rate is between 5 % and 20 %."
    assert format_gap("interrupted", 1e12) == expected
