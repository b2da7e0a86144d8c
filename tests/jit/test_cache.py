"""The cache on disk, and what the test of bounds can see. Each needs processes of its own."""

import functools
import os
import shutil
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

import hrl
from hrl.jit import cache, interrupts

pytestmark = pytest.mark.process
ARGMAX = """
    import numpy, hrl.core.random
    print(hrl.jit.call(hrl.core.random.argmax, numpy.array([1.0, 3, 2]), hrl.Random()))
"""
COMPILED = "    import sys; print('numba' in sys.modules)"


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


def files(folder):
    return sorted((folder / "cache").rglob("*.code"))


def test_an_edit_to_hrl_is_compiled_anew(tmp_path):
    source = copy_of_hrl(tmp_path) / "core/random.py"
    assert python(ARGMAX + COMPILED, tmp_path) == ["1", "True"]
    assert python(ARGMAX + COMPILED, tmp_path) == ["1", "False"]
    source.write_text(source.read_text().replace("found = i if", "found = 10 * i if"))
    assert python(ARGMAX, tmp_path) == ["10"]


def test_a_patched_function_of_hrl_is_not_taken_for_the_real_one(tmp_path):
    patch = "    hrl.core.random.find_best = lambda values, best, second: 7"
    assert python(ARGMAX + patch + ARGMAX, tmp_path) == ["1", "7"]
    assert python(ARGMAX, tmp_path) == ["1"]


LEARNER = """
import sys, time, hrl, helpers
NOW = time.time()
{above}
class Mine(hrl.Learner):
    def prepare(self, task):
        super().prepare(task)
        assert NOW

    def learn_from_option(self, t):
        target = helpers.shaped(t.reward) + t.discount * self.q.best_value(t.next_state)
        self.q.move_towards(t.state, t.option, target, self.alpha)

def learned():
    return hrl.run(hrl.envs.building(), Mine(), steps=500, seeds=3).q["Mine"]

q = learned()
print("numba" in sys.modules)
with hrl.uncompiled():
    assert (q == learned()).all()
"""


def test_a_users_learner_is_compiled_once_for_each_edit_that_matters(tmp_path):
    def compiles(helpers, above=""):
        (tmp_path / "helpers.py").write_text(helpers)
        return python(LEARNER.format(above=above), tmp_path) == ["True"]

    helpers = "SCALE = 2.0\ndef shaped(reward): return SCALE * reward"
    assert compiles(helpers)
    assert not compiles("# A comment\n" + helpers, above="import math\n\n")
    assert compiles(helpers.replace("2.0", "3.0"))
    assert not compiles(helpers)


EDITS = {
    "an enum's value": (
        "import enum\nclass Kind(enum.IntEnum):\n A = {}\ndef f(): return Kind.A.value",
        (1, 2),
    ),
    "a named tuple's order": (
        "from collections import namedtuple\nP = namedtuple('P', {!r})\ndef f(): return P(1, 2).x",
        ("x y", "y x"),
    ),
    "an array": (
        "import numpy\nA = numpy.full(3, {})\ndef f(): return A[1]",
        (1, 2),
    ),
    "an array too large to compile in": (
        "import numpy\nA = numpy.full(10**6, {})\ndef f(): return A[1]",
        (1, 2),
    ),
    "a library's data": (
        "import numpy\nnumpy.linalg.mine = ({},)\ndef f(): return numpy.linalg.mine[0]",
        (1, 2),
    ),
    "an overload": (
        "import colorsys, numba.extending\n"
        "numba.extending.overload(colorsys.rgb_to_hls)(lambda: lambda: {})\n"
        "def f(): return colorsys.rgb_to_hls()",
        (1, 2),
    ),
    "a method that a property reaches through super()": (
        "import attrs\n@attrs.frozen\nclass A:\n def prize(self): return {}\n"
        "@attrs.frozen\nclass B(A):\n def prize(self): return 0\n"
        " @property\n def won(self): return super().prize()\n def get(self): return self.won\n"
        "f = B.get\nARGUMENTS = [B()]",
        (1, 2),
    ),
    "a module that is a default": (
        "import types\nm = types.ModuleType('mine')\nm.K = {}\n"
        "def g(m=m): return m.K\ndef f(): return g()",
        (1, 2),
    ),
    "numba's own code in a tuple": (
        "import numba\nK = {}\ng = numba.njit(lambda: K)\ng()\n"
        "K = 5\nG = (g,)\ndef f(): return G[0]()",
        (1, 2),
    ),
    "a ufunc": (
        "import numba\ng = numba.vectorize(lambda x: {} * x)\ndef f(): return g(1)",
        (1, 2),
    ),
}


@pytest.mark.parametrize("edit", EDITS)
def test_no_edit_is_answered_with_old_code(tmp_path, edit):
    source, (old, new) = EDITS[edit]
    program = f"ARGUMENTS = []\n{source}\nimport hrl.jit\nprint(hrl.jit.call(f, *ARGUMENTS))"
    printed = [python(program.format(value), tmp_path) for value in (old, new, old)]
    assert printed == [["1"], ["2"], ["1"]]


def test_a_class_that_becomes_frozen_is_no_longer_assigned_to(tmp_path):
    program = """
        import attrs, hrl.jit
        @attrs.define(frozen={})
        class Box:
            n: int = 0
            def add(self): self.n += 1
        try:
            hrl.jit.call(Box.add, box := Box())
            print(box.n)
        except hrl.CompileError:
            print("refused")
    """
    assert [python(program.format(x), tmp_path) for x in (False, True)] == [["1"], ["refused"]]


def test_errors_from_stored_code_are_the_users_own_and_name_todays_lines(tmp_path):
    program = """
        {}
        import math, traceback, hrl.jit
        class Mine(Exception): pass
        def own(): raise Mine
        def root(x): return math.sqrt(x)
        def plain(x): raise ValueError("no", x)
        def talk(): print("hello")
        hrl.jit.call(talk)
        for call in [own], [root, -1.0], [plain, 3]:
            try:
                hrl.jit.call(*call)
            except Mine:
                print("caught")
            except ValueError as error:
                text = "".join(traceback.format_exception(error))
                print(f"line {{call[0].__code__.co_firstlineno}}" in text, error.args[1:])
    """
    for above in ("", "", "\n" * 20):
        printed = python(program.format(above), tmp_path)
        assert printed == ["hello", "caught", "True", "()", "True", "(3,)"]


@pytest.mark.parametrize("damage", [lambda _: b"", lambda x: x[:-99], lambda x: x[:-1] + b"?"])
def test_a_damaged_file_is_replaced(tmp_path, damage):
    python(ARGMAX, tmp_path)
    (file,) = files(tmp_path)
    file.write_bytes(damage(file.read_bytes()))
    assert python(ARGMAX + COMPILED, tmp_path) == ["1", "True"]
    assert python(ARGMAX + COMPILED, tmp_path) == ["1", "False"]


def test_the_files_that_went_longest_unused_make_room(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(cache, "MOST_BYTES", 3500)
    for age, key in enumerate("abc"):
        cache.write(key, bytes(1000))
        os.utime(cache.folder() / f"{key}.code", (age, age))
    assert cache.read("a") == bytes(1000)
    cache.write("d", bytes(1000))
    assert [key for key in "abcd" if cache.read(key)] == ["a", "c", "d"]


def test_it_compiles_where_no_cache_folder_can_be_made(tmp_path):
    (tmp_path / "cache").write_text("A file, where a folder would have to be")
    assert python(ARGMAX, tmp_path) == ["1"]


def test_a_long_compile_says_so_only_on_a_terminal(capsys, monkeypatch):
    interrupts.patiently(lambda: time.sleep(1.3), "Compiling")
    assert not capsys.readouterr().err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    for seconds in (0.1, 1.3):
        interrupts.patiently(functools.partial(time.sleep, seconds), "Compiling")
        assert ("Compiling" in capsys.readouterr().err) == (seconds > 1)


def test_another_cpu_has_files_of_its_own(tmp_path):
    python(ARGMAX, tmp_path)
    python(ARGMAX, tmp_path, NUMBA_CPU_NAME="generic")
    assert len(files(tmp_path)) == 2


def test_the_checked_pass_catches_a_negative_index_in_hrls_own_code(tmp_path):
    program = """
        import numpy, hrl.core.sparse
        ones = numpy.ones(2)
        try:
            hrl.jit.call(hrl.core.sparse._add_products, numpy.array([-1, 0]), ones, ones, ones[:1])
        except IndexError:
            print("caught")
    """
    assert python(program, tmp_path, NUMBA_BOUNDSCHECK="1") == ["caught"]


@pytest.mark.process
def test_stock_numba_gives_the_same_numbers(tmp_path):
    code = (
        "import hrl, hrl.jit.compiler.internals as internals;"
        "print(hrl.solve(hrl.envs.building()).value, internals.IS_TESTED)"
    )
    stock = os.environ | {"HRL_STOCK_NUMBA": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    value, is_tested = subprocess.check_output([sys.executable, "-c", code], env=stock).split()
    assert (float(value), is_tested) == (hrl.solve(hrl.envs.building()).value, b"False")
