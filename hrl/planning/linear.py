"""Solves x = b + C x, for a sparse C ≥ 0 whose rows sum to at most 1."""

import functools
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

_KRYLOV_STEPS = 400


class System:
    """Factorises I − C, unless its graph is so well connected that the factors would be dense.

    Just such graphs mix fast, which suits BiCGSTAB.
    """

    def __init__(self, carry: Any) -> None:
        self.matrix = sparse.csr_array(sparse.eye_array(carry.shape[0]) - carry)

    @functools.cached_property
    def _would_fill(self) -> bool:
        n = self.matrix.shape[0]
        if n < 400:
            return False
        place = np.argsort(csgraph.reverse_cuthill_mckee(self.matrix))
        rows, columns = self.matrix.nonzero()
        return int(abs(place[rows] - place[columns]).max(initial=0)) ** 2 > 40 * n

    @functools.cached_property
    def _factors(self) -> Any:
        # An M-matrix needs no pivoting, and without it no probability comes out negative.
        return linalg.splu(
            self.matrix.tocsc(),
            permc_spec="MMD_AT_PLUS_A",
            diag_pivot_thresh=0,
            options={"SymmetricMode": True},
        )

    def solve(self, b: np.ndarray) -> np.ndarray:
        """For `b` (n,) or (n, k)."""
        if not b.size:
            return b
        if self._would_fill and b.ndim == 2:
            return np.stack([self.solve(column) for column in b.T], axis=1)
        if self._would_fill and (scale := abs(b).max()) > 0:
            with np.errstate(all="ignore"):
                x, _ = linalg.bicgstab(self.matrix, b / scale, rtol=1e-14, maxiter=_KRYLOV_STEPS)
                if abs(self.matrix @ x - b / scale).max() <= 1e-12 * abs(x).max():
                    return x * scale
        return self._factors.solve(b) if b.any() else np.zeros_like(b)
