"""A least-squares model of a dataset, with every statistic that `fit` reports."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from math import log, nan, pi
from typing import Any

import numpy as np

from pi_regress.analysis.dataset import Dataset
from pi_regress.analysis.distributions import f_tail, t_975, t_tails
from pi_regress.errors import InputError
from pi_regress.regression.blocks import block_edges
from pi_regress.regression.bulk import sums_of
from pi_regress.regression.exact import rounded
from pi_regress.regression.solve import Solution
from pi_regress.regression.sums import Sums, Undetermined
from pi_regress.regression.terms import Terms
from pi_regress.tables.cells import Floats
from pi_regress.times import UNITS, timestamp

_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class Design:
    """A dataset with the terms that its columns become. Dates count from the latest."""

    def __init__(self, data: Dataset, degree: int, per: str, through_origin: bool = False) -> None:
        self.data, self.degree, self.per = data, degree, per
        self.origins = {
            term: round(data.highest[variable])
            for term, (variable, _) in enumerate(data.terms)
            if data.variables[variable].kind == "date"
        }
        self.terms = Terms(len(data.terms), degree, tuple(self.origins), UNITS[per], through_origin)
        self.powers, self.factors = self.terms.powers, self.terms.factors

    @property
    def names(self) -> list[str]:
        names = self.data.term_names
        return [
            names[term] + str(power).translate(_SUPERSCRIPTS) * (power > 1)
            for term, power in self.powers
        ]

    def sums(self, data: Dataset, *cuts: Sequence[tuple[int, int]]) -> list[list[Sums]]:
        """For each way of cutting the rows, the sums of its stretches, all in one pass."""
        edges = sorted({edge for stretches in cuts for stretch in stretches for edge in stretch})
        up_to = {edges[0]: Sums.empty(len(self.powers))}
        for start, stop in pairwise(edges):
            up_to[stop] = sum(
                (sums_of(rows, self.degree) for rows in data.rows(start, stop)), up_to[start]
            )
        up_to = {edge: self.terms.counted_from(sums, self.origins) for edge, sums in up_to.items()}
        return [[up_to[stop] - up_to[start] for start, stop in stretches] for stretches in cuts]

    def terms_at(self, xs: Sequence[float]) -> list[Fraction]:
        return self.terms.at(xs, self.origins)

    def term_columns(self, rows: Floats) -> Floats:
        """`terms_at` for many rows, in floats."""
        return np.column_stack(
            [(rows[:, term] - self.origins.get(term, 0)) ** power for term, power in self.powers]
        )

    def solve(self, sums: Sums) -> Solution:
        if sums.n + self.terms.through_origin <= len(self.powers):
            raise InputError(
                f"{len(self.powers) + 1} coefficients need that many rows, not {sums.n}"
            )
        try:
            return self.terms.solve([sums])
        except Undetermined as error:
            if self.degree > 1:
                raise InputError(
                    f"x has too few different values for degree {self.degree}"
                ) from None
            blamed = " and ".join(repr(self.names[term]) for term in error.terms)
            cause = "follow from each other; leave one out" if error.terms[1:] else "does not vary"
            raise InputError(f"{blamed} {cause}") from None


class TableFit:
    """A least-squares model of a dataset, from the sums of its blocks."""

    def __init__(self, design: Design, blocks: Sequence[Sums]) -> None:
        self.design, self.data, self._blocks = design, design.data, blocks
        self.sums = sum(blocks[1:], blocks[0])
        self.solution = design.solve(self.sums)
        self.coefficients = design.terms.coefficients(self.solution)

    @staticmethod
    def blocks_of(data: Dataset) -> list[tuple[int, int]]:
        return list(pairwise(block_edges(0, data.n)))

    @cached_property
    def std_errors(self) -> list[float | None]:
        pairs = zip(self.solution.std_errors, self.design.factors, strict=True)
        return [None if error is None else error * factor for error, factor in pairs]

    def predict(self, xs: Sequence[float]) -> tuple[float | None, float | None, float | None]:
        """The fitted value, and the 95% half-widths for it and for one new reading."""
        terms, solution = self.design.terms_at(xs), self.solution
        leverage = solution.leverage(terms)
        widths = (solution.noise_times_root(extra + leverage) for extra in (0, 1))
        of_mean, of_reading = (width and width * self._t for width in widths)
        return rounded(solution.predict(terms)), of_mean, of_reading

    def values_at(self, rows: Floats) -> Floats:
        """Exactly, because a high degree cancels away every digit of a float."""
        exact = (self.solution.predict(self.design.terms_at(row)) for row in rows.tolist())
        return np.array(list(map(float, exact)))

    def residuals(self, rows: Floats) -> Floats:
        """In floats, and so only roughly."""
        intercept, *slopes = (nan if b is None else b for b in self.solution.coefficients)
        left: Floats = rows[:, -1] - intercept
        for slope, (term, power) in zip(slopes, self.design.powers, strict=True):
            left -= slope * (rows[:, term] - self.design.origins.get(term, 0)) ** power
        return left

    def statistics(self) -> dict[str, Any]:
        design, solution, data = self.design, self.solution, self.design.data
        found: dict[str, Any] = data.counts() | {
            "terms": ["intercept", *design.names],
            "coefficients": self.coefficients,
            "std_errors": self.std_errors,
            "p_values": [
                t_tails(b / error, solution.freedom) if b is not None and error else None
                for b, error in zip(self.coefficients, self.std_errors, strict=True)
            ],
            "intercept": self.coefficients[0],
        }
        if (term := design.terms.slope_term) is not None:
            ci95 = design.terms.slope_ci95([{0: sums} for sums in self._blocks])
            found |= {"slope": self.coefficients[1 + term], "ci95": ci95}
        if design.origins:
            found |= {
                "per": design.per,
                "time_origin": timestamp(design.origins[min(design.origins)]),
            }
        for name in ("r2", "adj_r2", "r", "mse", "rmse", "sse", "ssr", "sst", "f"):
            found[name] = getattr(solution, name)
        # Under normal noise, the most likely σ is the RMSE.
        sigma, count = solution.rmse, solution.terms + solution.intercepts
        deviance = data.n * (log(2 * pi) + 2 * log(sigma) + 1) if sigma else None
        return found | {
            "f_p_value": None
            if solution.f is None
            else f_tail(solution.f, solution.terms, solution.freedom),
            "sigma": sigma,
            "aic": None if deviance is None else deviance + 2 * count,
            "bic": None if deviance is None else deviance + log(data.n) * count,
            "degree": design.degree,
        }

    @cached_property
    def _t(self) -> float:
        return t_975(self.solution.freedom)
