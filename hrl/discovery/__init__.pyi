from .diffusion import diffusion_time as diffusion_time
from .louvain import louvain_options as louvain_options
from .spectral import (
    algebraic_connectivity as algebraic_connectivity,
    covering_options as covering_options,
    eigenoptions as eigenoptions,
)
from .subgoals import (
    betweenness_options as betweenness_options,
    random_options as random_options,
    reward_respecting_options as reward_respecting_options,
)
