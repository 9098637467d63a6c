"""The distribution of a model's errors, from a sample that may be too small to show its tails."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from armabench.core.distributions import sorted_quantiles
from armabench.core.series import Array

FEWEST_MISSES = 5  # independent errors outside an interval, for its ends to be read off them


@dataclass(frozen=True, eq=False)
class ErrorSample:
    """Errors whose quantiles go on as Student's t wherever they are too few to be trusted."""

    errors: Array  # sorted
    independent: float  # how many independent errors they are worth
    is_ample: bool  # else they give only the size of the errors, and not their shape

    @classmethod
    def of(cls, errors: Array, independent: float, *, is_ample: bool = False) -> Self:
        return cls(np.sort(errors), independent, is_ample)

    def quantile(self, p: Array) -> Array:
        from scipy import special

        freedom = max(self.independent, 2)
        student = np.asarray(special.stdtrit(freedom, p), dtype=float)
        if not self.is_ample:
            return np.asarray(student * np.sqrt(np.mean(self.errors**2)))
        rarest = FEWEST_MISSES / 2 / self.independent
        shown = p.clip(rarest, 1 - rarest)
        found = sorted_quantiles(self.errors, np.append(shown, 0.5))
        beyond = np.divide(
            student, special.stdtrit(freedom, shown), out=np.ones(len(p)), where=p != shown
        )
        return np.asarray(found[-1] + (found[:-1] - found[-1]) * beyond)
