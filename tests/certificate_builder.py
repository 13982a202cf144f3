"""Edits certificates and rewrites their checksums, so that only the proof reveals a change."""

from dataclasses import dataclass, replace

import numpy as np
from datasets import ROOT

import cutline
from cutline.certificates.checker.file import Claim, read_claim, read_options, read_steps
from cutline.certificates.checker.table import (
    build_sorted_rows,
    compute_fingerprint,
    compute_rule_cost,
)
from cutline.certificates.checker.verify import verify_sample
from cutline.certificates.writer.blocks import BlockWriter
from cutline.core.sample import Sample, make_sample

STORED = ROOT / "tests/data/certificates"
SURVEY = STORED / "survey.csv"


def write_steps(path, claim, steps):
    with open(path, "wb") as file:
        writer = BlockWriter(file, claim)
        for step in steps:
            writer.add_step(*step)
        writer.finish_file()


@dataclass
class CertificateBuilder:
    sample: Sample
    claim: Claim
    steps: list  # of [kind, integers, reals]

    @classmethod
    def load_file(cls, path, sample):
        with open(path, "rb") as file:
            claim = read_claim(file)
            steps = [
                [step.kind, step.integers.copy(), step.reals.copy()]
                for step in read_steps(file, 10**6)
            ]
        return cls(sample, claim, steps)

    @classmethod
    def load_stored(cls, name):
        """Load one of the stored certificates, which stay the same when the search changes."""
        path = STORED / f"{name}.proof"
        return cls.load_file(path, cutline.read_dataset(SURVEY, **read_options(path)).sample)

    @classmethod
    def from_steps(cls, table, bound, steps, unit=1.0):
        """Claim `bound` and the zero rule for `table`, which holds arguments of `make_sample`."""
        sample = make_sample(*table)
        rule = [0.0] * (sample.X.shape[1] + 1)
        claim = Claim(len(sample.X), [], [], "", {}, rule, 0.0, unit, bound, False, {})
        builder = cls(sample, claim, list(steps))
        builder.update_sample()
        return builder

    def find_steps(self, *kinds):
        return [index for index, step in enumerate(self.steps) if step[0] in kinds]

    def update_claim(self, **changes):
        self.claim = self.claim._replace(**changes)

    def update_sample(self, **changes):
        """Change the table, and update every field of the claim except the bound."""
        self.sample = replace(self.sample, **changes)
        rows = build_sorted_rows(self.sample)
        errors = compute_rule_cost(np.array(self.claim.rule), rows)
        optimal = errors == self.claim.bound * self.claim.unit
        self.update_claim(table=compute_fingerprint(rows), errors=errors, optimal=optimal)

    def raise_bound(self, increment=1):
        """Raise the bound, and substitute the zero rule so that the claim stays consistent."""
        self.update_claim(rule=[0.0] * len(self.claim.rule), bound=self.claim.bound + increment)
        self.update_sample()

    def write_file(self, path):
        write_steps(path, self.claim, self.steps)
        return path

    def verify(self, directory):
        return verify_sample(self.write_file(directory / "forged.proof"), self.sample)
