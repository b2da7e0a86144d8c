"""The traps of compiling users' code."""

import functools
import os
import shutil
import subprocess
import sys
import textwrap
import types
from pathlib import Path
from typing import NamedTuple

import attrs
import numpy as np
import pytest
from worlds import corridor, learned

import hrl
from hrl import jit

RULE = """
import attrs
BONUS = 1
def helper(x): return x + BONUS
@attrs.define
class Rule:
    def apply(self, x): return helper(x) * 1
def use(rule): return rule.apply(1)
"""


def test_redefining_a_class_a_helper_or_a_constant_changes_the_result():
    notebook = {"__name__": "__main__"}
    for cell, expected in [
        (RULE, 2),
        ("BONUS = 5", 6),
        ("def helper(x): return x - BONUS", -4),
        ("@attrs.define\nclass Rule:\n    def apply(self, x): return helper(x) * 2", -8),
        ("import numpy\nBONUS = numpy.ones(1)\ndef helper(x): return BONUS[0]", 2),
        ("BONUS[0] = 3", 6),
        (RULE, 2),
    ]:
        exec(cell, notebook)
        assert jit.call(notebook["use"], notebook["Rule"]()) == expected


def test_a_redefined_named_tuple():
    notebook = {"__name__": "__main__"}
    for fields, expected in [
        ("a: int\n b: int", 1),
        ("b: int\n a: int", 2),
        ("b: int\n a: int", 2),
    ]:
        exec(f"import typing, attrs\nclass P(typing.NamedTuple):\n {fields}", notebook)
        exec("@attrs.define\nclass Box:\n p: P", notebook)
        exec("def f(box):\n box.p = P(1, 2)\n return box.p.a", notebook)
        assert jit.call(notebook["f"], notebook["Box"](notebook["P"](0, 0))) == expected


settings = types.ModuleType("my_settings")


def scaled(x, by=1):
    return x * by * settings.SCALE


def apply(function):
    return function(2)


def test_constants_in_modules_closures_and_partials():
    for scale in (3, 4):
        settings.SCALE = scale
        assert jit.call(apply, scaled) == 2 * scale
        assert jit.call(apply, (lambda k: lambda x: x + k)(scale)) == 2 + scale
        assert jit.call(apply, functools.partial(scaled, by=10)) == 20 * scale


class Pair(NamedTuple):
    count: int
    share: float


@attrs.define
class Counter:
    total: float = 0
    whole: int = 0
    pair: Pair = Pair(0, 0)

    def add(self):
        self.total += 0.5
        self.pair = Pair(1, 1) if self.whole else Pair(self.pair.count + 1, self.pair.share + 0.25)

    def spoil(self):
        self.whole += 0.5


def test_fields_are_converted_by_annotation_and_never_truncated():
    jit.call(Counter.add, counter := Counter())
    assert (counter.total, counter.pair) == (0.5, (1, 0.25))
    with pytest.raises(hrl.CompileError, match="'whole' began as int64"):
        jit.call(Counter.spoil, counter)


def test_print_works(capsys):
    jit.call(lambda counter: print("total", counter.total), Counter())
    assert capsys.readouterr().out == "total 0.0\n"


class Typo(hrl.QLearning):
    def learn_from_option(self, t):
        self.q.move_towards(t.state, t.option, t.rewrad, self.alpha)


class LateTypo(hrl.QLearning):
    def learn_from_option(self, t):
        if self.clock.steps > 5000:
            self.q.move_towrads(t.state, t.option, t.reward, self.alpha)


def test_a_typo_is_shown_at_the_users_line(rooms):
    with pytest.raises(AttributeError, match="rewrad") as caught:
        hrl.run(rooms, Typo(), steps=10)
    assert caught.traceback[-1].name == "learn_from_option"
    with pytest.raises(
        hrl.CompileError, match=r'test_compiling.py", line \d+\s+self.q.move_towrads'
    ) as caught:
        hrl.run(rooms, LateTypo(), steps=10)
    assert len(str(caught.value).splitlines()) <= 5


class Overrun(hrl.QLearning):
    def prepare(self, task):
        super().prepare(task)
        self.counts, self.fault = np.zeros(1000), self.initial_q

    def choose(self, state):
        return 4 if self.fault == 2 and self.clock.steps > 1000 else hrl.Learner.choose(self, state)

    def learn_from_option(self, t):
        if self.fault == 0:
            self.counts[self.clock.steps] += 1
        elif self.fault == 1:
            self.q.set(self.clock.steps // 10, 0, 1.0)


@pytest.mark.parametrize(
    ("fault", "message"),
    [(0, "out of bounds"), (1, "no entry for state 104"), (2, "Option 4 .* cannot start")],
)
def test_an_index_out_of_range_is_an_error(rooms, fault, message):
    with pytest.raises((IndexError, ValueError), match=message):
        hrl.run(rooms, Overrun(initial_q=fault), steps=2000)


def test_the_rehearsal_leaves_no_trace():
    @attrs.define
    class Counting(hrl.QLearning):
        calls: float = 0

        def learn_from_option(self, t):
            self.calls += 1
            self.q.set(t.state, t.option, self.calls)

    assert learned(corridor([0]), Counting(), episodes=3)[0, 0] == 3


def python(program, folder):
    environment = os.environ | {
        "NUMBA_CACHE_DIR": str(folder / "cache"),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    command = [sys.executable, "-c", textwrap.dedent(program)]
    return subprocess.run(
        command, cwd=folder, env=environment, text=True, capture_output=True, check=True
    ).stdout.split()


@pytest.mark.process
def test_the_disk_cache_is_neither_stale_nor_poisoned(tmp_path):
    shutil.copytree(
        Path(hrl.__file__).parent, tmp_path / "hrl", ignore=shutil.ignore_patterns("__pycache__")
    )
    (tmp_path / "mine.py").write_text(RULE)
    builtin = """
        import numpy, hrl
        print(hrl.jit.call(hrl.core.random.argmax, numpy.array([1.0, 3, 2]), hrl.Random()))
    """
    assert python(
        builtin + "    import mine; print(hrl.jit.call(mine.use, mine.Rule()))", tmp_path
    ) == ["1", "2"]
    assert [p.name[:12] for p in (tmp_path / "cache").rglob("*.nbi")] == ["entry.argmax"]
    (tmp_path / "mine.py").unlink()
    source = tmp_path / "hrl/core/random.py"
    source.write_text(source.read_text().replace("found = i if", "found = 10 * i if"))
    assert python(builtin, tmp_path) == ["10"]
