import os
import shlex
import sys

os.environ.setdefault("MPLBACKEND", "Agg")
os.environ.setdefault("NUMBA_CACHE_DIR", os.path.abspath(".pytest_cache/compiled"))
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest

import hrl
from hrl.cli import build, jobs
from hrl.cli.main import main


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


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs `hrl` in an empty folder, remembering as little as a new process would."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(line, status=0, program=main):
        jobs.forget()
        build.locate.cache_clear()
        build.parameters.cache_clear()
        for name in [name for name in sys.modules if name.startswith("my_")]:
            del sys.modules[name]
        returned = program(shlex.split(line))
        output = "".join(capsys.readouterr())
        assert returned == status, output
        return output

    return run
