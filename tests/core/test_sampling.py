import numpy as np
import pytest

from hrl import jit
from hrl.core.random import Random, argmax
from hrl.core.sparse import AliasSampler, SparseIndex, row_starts
from hrl.core.steps import Clock
from hrl.values.table import StateTable


def fill(rng, out):
    for i in range(len(out)):
        out[i] = rng.random()


def test_the_stream_is_numpys_sfc64():
    expected = np.random.Generator(np.random.SFC64(7)).random(1000)
    for call in (fill, lambda *arguments: jit.call(fill, *arguments)):
        call(Random.from_seed(7), drawn := np.zeros(1000))
        assert np.array_equal(drawn, expected)


@pytest.mark.parametrize("seed", range(5))
def test_alias_tables_hold_their_probabilities(seed):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(1, 40, 50)
    p = np.concatenate([rng.dirichlet(np.full(n, rng.choice([0.1, 1, 100]))) for n in lengths])
    sampler = AliasSampler.of(row_starts(lengths), p)
    keep, alias = (sampler.cells >> 31) / 2**32, sampler.cells % 2**31
    implied = (keep + np.bincount(alias, 1 - keep, len(p))) / np.repeat(lengths, lengths)
    assert implied == pytest.approx(p, abs=1e-9)


def test_ties_are_uniform_and_exact():
    rng = Random.from_seed(0)
    counts = np.bincount([argmax(np.array([1.0, 0, 1, -np.inf, 1]), rng) for _ in range(6000)])
    assert counts == pytest.approx([2000, 0, 2000, 0, 2000], abs=150)
    assert {argmax(np.array([0, 5e-9]), rng) for _ in range(50)} == {1}


@pytest.mark.parametrize("n_columns", [5, 10**6])
def test_pairs_are_found_with_or_without_a_lookup(n_columns):
    pairs = SparseIndex.of(np.array([0, 0, 0, 2]), np.array([0, 2, 4, 3]), (3, n_columns))
    rows, columns = np.divmod(np.arange(15), 5)
    assert pairs.find_all(rows, columns).tolist() == [0, -1, 1, -1, 2, *[-1] * 8, 3, -1]


def test_a_table_always_knows_its_maxima():
    draws, rng, table = (
        np.random.default_rng(0),
        Random.from_seed(0),
        StateTable.filled(
            SparseIndex.of(np.zeros(4, int), np.arange(4), (1, 4)), Clock(), 0.0, "own"
        ),
    )
    for option, value in draws.integers(4, size=(3000, 2)):
        table.set(0, option, float(value))
        assert table.best_value(0) == table.values.max() == table.value(0, table.greedy(0, rng))
