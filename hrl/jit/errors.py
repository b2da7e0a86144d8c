"""What users are told about code that cannot be compiled."""

USE_RNG = (
    "the global generators of numpy.random and random are not fixed by a run's seed. Draw from"
    " rng, or in an agent self.rng, which have random(), integers(n) and normal()"
)


class CompileError(TypeError):
    """Some code cannot be compiled. `full_report` holds all that numba said."""

    full_report: str
