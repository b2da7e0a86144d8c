"""How well a set of options explores."""

from typing import Any

import attrs
import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph

from hrl.core.mdp import MDP
from hrl.discovery.graph import plain
from hrl.planning.models import row_models
from hrl.planning.smdp import SMDP

MOST_STATES = 20_000


def diffusion_time(mdp: MDP, options: Any = None) -> float:
    """The expected number of uniformly random decisions from one state to another.

    It is exact, averaged over ordered pairs of different states, in the world without goals, and
    infinite if some state cannot be come to. A state that an option passes through is not counted.
    """
    mdp = attrs.evolve(plain(mdp), gamma=1.0)
    if (S := mdp.n_states) > MOST_STATES:
        raise ValueError(f"Diffusion time inverts an S × S matrix: {S:,} is over {MOST_STATES:,}")
    smdp = SMDP(mdp, options)
    state, counts = smdp.starts.rows(), np.diff(smdp.starts.first)
    uniform = sparse.csr_array((1 / counts[state], (state, np.arange(len(state)))), (S, len(state)))
    chain = uniform @ row_models(smdp)[1][: smdp.n_slots]
    if (
        csgraph.connected_components(chain, connection="strong")[0] > 1
        or abs(chain.sum(axis=1) - 1).max() > 1e-9
    ):
        return np.inf
    # With G = (I − P + 1/S)⁻¹, the time from i to j is (G[j, j] − G[i, j]) / stationary[j].
    G = linalg.inv((sparse.eye_array(S) - chain).toarray() + 1 / S, overwrite_a=True)
    stationary = G.mean(axis=0)
    return float(((G.diagonal() - stationary) / stationary).sum() / (S - 1))
