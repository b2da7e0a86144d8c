"""The traps of compiling users' code."""

import enum
import functools
import sys
import types
from typing import NamedTuple

import attrs
import numba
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


def test_closures_in_an_installed_module_or_one_with_a_standard_name(tmp_path, monkeypatch):
    source = "STEP = 1\ndef until(n): return lambda x: x + STEP * n"
    for name in ("installed", "this"):
        module = types.ModuleType(name)
        module.__file__ = str(tmp_path / "site-packages" / f"{name}.py")
        monkeypatch.setitem(sys.modules, name, module)
        exec(compile(source, module.__file__, "exec"), vars(module))
        assert [jit.call(apply, module.until(n)) for n in (3, 9)] == [5, 11]
        module.STEP = 2
        assert jit.call(apply, module.until(3)) == 8


class Mode(enum.Enum):
    SLOW = 1
    FAST = 2


@pytest.mark.parametrize(
    ("values", "body", "expected"),
    [
        (list(Mode), "1 if X == Mode.SLOW else 2", [1, 2]),
        ([enum.IntEnum("E", {"A": n}) for n in (1, 2)], "X.A.value", [1, 2]),
        ([np.dtype("f4"), np.dtype("f8")], "np.zeros(1, X).itemsize", [4, 8]),
        ([np.float32, np.float64], "np.zeros(1, X).itemsize", [4, 8]),
        ([slice(1), slice(2)], "len(np.zeros(5)[X])", [1, 2]),
        ([(np.zeros(1),), (np.ones(1),)], "X[0][0]", [0, 1]),
        ([np.sin, np.cos], "X(0.0)", [0, 1]),
        ([numba.njit(f) for f in (lambda: 1, lambda: 2)], "X()", [1, 2]),
        ([numba.vectorize(f) for f in (lambda x: x, lambda x: -x)], "X(1)", [1, -1]),
        ([functools.partial(lambda w: w[0], w=np.full(1, n)) for n in (1, 2)], "X()", [1, 2]),
        ([functools.wraps(hrl.primitives)(f) for f in (lambda: 1, lambda: 2)], "X()", [1, 2]),
    ],
)
def test_a_global_of_any_kind_takes_effect_when_it_changes(values, body, expected):
    notebook = {"__name__": "__main__", "np": np, "Mode": Mode}
    exec(f"def f(): return {body}", notebook)
    assert [notebook.update(X=x) or jit.call(notebook["f"]) for x in values] == expected


def test_data_that_a_fingerprint_cannot_see_is_refused():
    for table in (numba.typed.List([1]), [1], {0: 1}, np.array([1], object)):
        with pytest.raises(hrl.CompileError, match="table"):
            jit.call(lambda: table[0])  # noqa: B023


@numba.njit
def last(values):
    return values[-1]


@numba.njit("int64(float64[:], int64)")
def whole(values, i):
    return values[i]


def test_a_helper_under_njit_keeps_its_meaning_and_is_checked():
    values = np.array([1.5, 2.5])
    assert jit.call(lambda a: last(a) + whole(a, -2), values) == 3.5
    assert jit.call(lambda f, a: f(a, 1), whole, values) == 2
    with pytest.raises(IndexError):
        jit.call(lambda a: whole(a, 2), values)


def test_a_partial_holds_its_arrays_and_not_copies():
    def add(amount, w, word):
        w[0] += amount * len(word)

    w = np.zeros(1)
    jit.call(lambda f: f(), functools.partial(add, 2, w=w, word="abc"))
    assert w[0] == 6


@attrs.define
class Clipped:
    x: float = attrs.field(default=0.0, converter=lambda x: min(x, 1.0))

    def raise_to_5(self):
        self.x = 5.0


def test_an_assignment_that_python_would_convert_is_refused():
    with pytest.raises(hrl.CompileError, match="skip its converter"):
        jit.call(Clipped.raise_to_5, Clipped())
