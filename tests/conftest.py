import os

os.environ.setdefault("MPLBACKEND", "Agg")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest

import hrl


@pytest.fixture(scope="session")
def rooms():
    return hrl.envs.four_rooms()


@pytest.fixture(scope="session")
def both(rooms):
    return hrl.primitives(rooms) + hrl.envs.hallway_options(rooms)


@pytest.fixture
def interpreted():
    """For tests of a few steps, which take less time to run than to compile."""
    with hrl.uncompiled():
        yield
