"""The smallest eigenvalues of a graph's Laplacian, with the same vectors on every machine.

Where an eigenvalue is repeated, as symmetry makes it, any basis of its eigenspace would do, and
rounding would pick one. Here it is that of some fixed vectors, projected on to the eigenspace.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

TIE = 1e-8
"""How close two entries of a vector may be, as a share of its largest, and count as equal."""

_MOST_DENSE = 500
_MOST_REPEATS = 64


def lowest(graph: Any, count: int, seed: int, *, normed: bool) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues, and their vectors as rows, each largest at +1. `seed` starts the solver."""
    laplacian, n = sparse.csc_array(csgraph.laplacian(graph, normed=normed)), graph.shape[0]
    count = min(count, n)
    if n <= _MOST_DENSE or 3 * count >= n:
        values, vectors = np.linalg.eigh(laplacian.toarray())
        is_whole = True
    else:
        values, vectors, is_whole = _by_lanczos(laplacian, count, np.random.default_rng(seed))
    spaces = np.split(np.arange(len(values)), 1 + np.flatnonzero(_differ(values[:-1], values[1:])))
    basis = []
    for space in (space for space in spaces if space[0] < count):
        probes = np.random.default_rng(0).random((min(len(space), count - space[0]), n)).T - 0.5
        if is_whole or space is not spaces[-1]:
            projected = vectors[:, space] @ (vectors[:, space].T @ probes)
        else:
            projected = _inverse_iteration(laplacian, values[space[0]], probes)
        basis += list(np.linalg.qr(projected)[0].T)
    return values[:count], np.array(
        [vector / vector[first_largest(abs(vector))] for vector in basis]
    )


def first_largest(entries: np.ndarray) -> int:
    return int(np.argmax(entries >= entries.max() - TIE * abs(entries).max()))


def _differ(lower: Any, higher: Any) -> Any:
    return higher - lower > 1e-7 * abs(higher) + 1e-13


def _solver(laplacian: Any, shift: float) -> Any:
    shifted = laplacian - shift * sparse.eye_array(laplacian.shape[0])
    return linalg.splu(sparse.csc_array(shifted), permc_spec="MMD_AT_PLUS_A").solve


def _by_lanczos(
    laplacian: Any, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Also whether the last eigenspace is whole.

    Lanczos's method can miss the repeats of an eigenvalue. So it is run again, on what is
    orthogonal to the vectors found, until that has only larger ones.
    """
    n = laplacian.shape[0]
    solve = _solver(laplacian, -0.01 / n)
    values, vectors, wanted = np.empty(0), np.empty((n, 0)), count
    while True:
        found = _beyond(solve, vectors, wanted, rng)
        more = np.einsum("ij,ij->j", found, laplacian @ found)
        if len(values):
            last, least = values[count - 1], more.min()
            if _differ(last, least) or (
                len(values) > count + _MOST_REPEATS and not _differ(least, last)
            ):
                return values, vectors, _differ(last, least)
        wanted = 4 if len(values) else 1
        values, vectors = np.append(values, more), np.hstack([vectors, found])
        order = np.argsort(values)
        kept = order[~_differ(values[order[count - 1]], values[order])]
        values, vectors = values[kept], vectors[:, kept]


def _beyond(solve: Any, known: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """The leading eigenvectors of the inverse, among those that are orthogonal to some others."""

    def away(x: np.ndarray) -> np.ndarray:
        return x - known @ (known.T @ x)

    n = len(known)
    inverse = linalg.LinearOperator((n, n), lambda x: away(solve(away(x))), dtype=np.float64)
    return linalg.eigsh(inverse, count, which="LA", v0=away(rng.normal(size=n)), rng=rng)[1]


def _inverse_iteration(laplacian: Any, value: float, probes: np.ndarray) -> np.ndarray:
    """Project on to an eigenspace that may be far too large to list, as a star's is."""
    # A nearer shift would converge sooner, but let rounding turn the vectors within the space.
    solve = _solver(laplacian, value * (1 - 1e-3) - 1e-6)
    for _ in range(30):
        probes = np.linalg.qr(solve(probes))[0]
    return probes
