"""Option discovery. Each method is a function from an MDP to ordinary options, fixed by a seed."""

lazy from hrl.discovery.diffusion import diffusion_time
lazy from hrl.discovery.louvain import louvain_options
lazy from hrl.discovery.spectral import algebraic_connectivity, covering_options, eigenoptions
lazy from hrl.discovery.subgoals import (
    betweenness_options,
    random_options,
    reward_respecting_options,
)

__all__ = [
    "algebraic_connectivity",
    "betweenness_options",
    "covering_options",
    "diffusion_time",
    "eigenoptions",
    "louvain_options",
    "random_options",
    "reward_respecting_options",
]
