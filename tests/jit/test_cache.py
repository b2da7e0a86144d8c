"""The cache on disk, and what the test of bounds can see. Each needs processes of its own."""

import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import hrl

pytestmark = pytest.mark.process
ARGMAX = """
    import numpy, hrl
    print(hrl.jit.call(hrl.core.random.argmax, numpy.array([1.0, 3, 2]), hrl.Random()))
"""


def python(program, folder, **environment):
    settings = {"NUMBA_CACHE_DIR": str(folder / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-c", textwrap.dedent(program)]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | settings | environment, text=True, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def copy_of_hrl(folder):
    ignored = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(Path(hrl.__file__).parent, folder / "hrl", ignore=ignored)


def indices(folder):
    return sorted(path.name for path in (folder / "cache").rglob("*.nbi"))


def test_the_disk_cache_is_neither_stale_nor_poisoned(tmp_path):
    source = copy_of_hrl(tmp_path) / "core/random.py"
    (tmp_path / "mine.py").write_text("def two(): return 2")
    mine = "    import mine; print(hrl.jit.call(mine.two))"
    assert python(ARGMAX + mine, tmp_path) == ["1", "2"]
    assert [name[:12] for name in indices(tmp_path)] == ["entry.argmax"]
    (tmp_path / "mine.py").unlink()
    source.write_text(source.read_text().replace("found = i if", "found = 10 * i if"))
    assert python(ARGMAX, tmp_path) == ["10"]


def test_a_patched_function_of_hrl_is_compiled_anew_and_not_kept(tmp_path):
    patch = "    hrl.core.random.find_best = lambda values, best, second: 7"
    assert python(ARGMAX + patch + ARGMAX, tmp_path) == ["1", "7"]
    assert len(indices(tmp_path)) == 1


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_an_emptied_cache_file_is_replaced(tmp_path, pattern):
    python(ARGMAX, tmp_path)
    (file,) = (tmp_path / "cache").rglob(pattern)
    file.write_bytes(b"")
    assert python(ARGMAX, tmp_path) == ["1"] and file.stat().st_size > 0


def test_it_compiles_where_no_cache_folder_can_be_made(tmp_path):
    for file in (tmp_path / "cache", copy_of_hrl(tmp_path) / "jit/__pycache__"):
        file.write_text("A file, where a folder would have to be")
    assert python(ARGMAX, tmp_path, XDG_CACHE_HOME=str(tmp_path / "cache")) == ["1"]
    assert not list(tmp_path.rglob("*.nbi"))


def test_another_cpu_has_files_of_its_own(tmp_path):
    python(ARGMAX, tmp_path)
    python(ARGMAX, tmp_path, NUMBA_CPU_NAME="generic")
    assert len(indices(tmp_path)) == 2


def test_the_checked_pass_catches_a_negative_index_in_hrls_own_code(tmp_path):
    program = """
        import numpy, hrl
        ones = numpy.ones(2)
        try:
            hrl.jit.call(hrl.core.sparse._add_products, numpy.array([-1, 0]), ones, ones, ones[:1])
        except IndexError:
            print("caught")
    """
    assert python(program, tmp_path, NUMBA_BOUNDSCHECK="1") == ["caught"]


@pytest.mark.process
def test_stock_numba_gives_the_same_numbers(tmp_path):
    code = "import hrl; print(hrl.solve(hrl.envs.building()).value, hrl.jit.internals.IS_TESTED)"
    stock = os.environ | {"HRL_STOCK_NUMBA": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    value, is_tested = subprocess.check_output([sys.executable, "-c", code], env=stock).split()
    assert (float(value), is_tested) == (hrl.solve(hrl.envs.building()).value, b"False")
