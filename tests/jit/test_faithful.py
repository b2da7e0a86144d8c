"""Where numba's meaning is not Python's, compiled code keeps to Python's, or raises an error."""

import collections
import math
import random

import attrs
import numpy as np
import pytest

import hrl
from hrl import jit


@attrs.define(eq=False)
class Cell:
    value: float = 1.0


@attrs.define(eq=False)
class Box:
    a: np.ndarray = attrs.Factory(lambda: np.arange(5.0))
    m: np.ndarray = attrs.Factory(lambda: np.arange(6).reshape(2, 3))
    small: np.ndarray = attrs.Factory(lambda: np.array([200, 100], np.uint8))
    mask: np.ndarray = attrs.Factory(lambda: np.array([True, False]))
    one: Cell = attrs.Factory(Cell)
    other: Cell = attrs.Factory(Cell)
    three: int = 3
    zero: int = 0
    big: int = 2**62
    x: float = -1.5
    yes: bool = True


def function(body, tmp_path):
    lines = body.split("; ") if "return" in body else [f"return {body}"]
    (path := tmp_path / "mine.py").write_text("\n ".join(["def f(b):", *lines]))
    names = {"__name__": "mine", "np": np, "math": math, "random": random}
    exec(compile(path.read_text(), str(path), "exec"), names)
    return names["f"]


@pytest.mark.parametrize(
    "body",
    [
        "(b.one is b.one, b.one is b.other, b.one is not b.other)",
        "(b.a[-1], b.m[-1, -2], np.diff(b.a)[-1], b.m.T[-1, 0])",
        "(b.big >> 30 * b.three, -b.big >> 30 * b.three, b.zero << 30 * b.three, 1 << b.three)",
        "(b.three**2, b.x**2, -b.three // 2, -b.three % 2, round(b.x), int(b.x), b.big - b.big)",
        "(math.exp(-1000.0 * b.three), math.exp(math.inf * b.x), math.sqrt(math.inf * b.three))",
        "(b.m[b.mask].sum(), ~b.mask[0], np.uint64(b.big) * np.uint64(2))",
        "b.a[1:] += b.a[:-1]; return b.a.sum()",
        "m = 1.0 * b.m; m -= m[0]; m[0] += m[1]; return m.sum()",
        "if b.three: y = 1; if b.three: return y; return 0",
        "for i in range(b.three): y = i; return y + i + sum([j for j in range(3)])",
    ],
)
def test_the_same_result(body, tmp_path):
    f = function(body, tmp_path)
    assert jit.call(f, Box()) == f(Box())


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("math.sqrt(b.x)", ValueError),
        ("math.log(b.zero)", ValueError),
        ("math.exp(1000.0 * b.three)", OverflowError),
        ("int(b.x * math.nan)", ValueError),
        ("1 << -b.three", ValueError),
        ("b.a[b.mask].sum()", IndexError),
        ("b.m[:, b.mask] = 0; return 0", IndexError),
        ("b.m[0, 0] = math.nan; return 0", ValueError),
        ("b.small[0] = 100 * b.three; return 0", OverflowError),
        ("if b.zero: y = 1.5; return y", UnboundLocalError),
        ("if b.three == 1: y = 1; elif b.three == 2: y = 2; return y", UnboundLocalError),
        ("for i in range(b.zero): pass; return i", UnboundLocalError),
    ],
)
def test_the_same_error_with_its_line(body, kind, tmp_path):
    f = function(body, tmp_path)
    with pytest.raises(kind):
        f(Box())
    with pytest.raises(kind, match=r'mine.py", line \d'):
        jit.call(f, Box())


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("b.big + b.big", "64 bits"),
        ("b.big * b.three", "64 bits"),
        ("b.three**40", "64 bits"),
        ("b.big << b.three", "64 bits"),
        ("round(1e30 * b.x)", "64 bits"),
        ("b.three**-1", "negative power"),
        ("b.x**0.5", "domain"),
        ("b.small[1] - b.small[0]", "less than 0"),
        ("~b.yes", "write not"),
        ("~(b.yes, b.yes)[b.zero]", "write not"),
        ("b.x in {0, -1}", "another kind"),
        ("len(range(b.x))", "takes integers"),
        ("b.a[: b.x].sum()", "takes integers"),
        ("b.a.flat[7]", "ravel"),
        ("b.m[b.m > 2].sum()", "numba cannot handle"),
        ("np.random.rand()", "Draw from rng"),
        ("np.random.default_rng().random()", "Draw from rng"),
        ("random.random()", "Draw from rng"),
    ],
)
def test_a_refusal_with_its_line(body, message, tmp_path):
    errors = ArithmeticError, ValueError, hrl.CompileError
    with pytest.raises(errors, match=rf'(?s)mine.py", line 2.*{message}'):
        jit.call(function(body, tmp_path), Box())


def test_a_list_of_integers_does_not_round_a_float(tmp_path):
    with pytest.raises(hrl.CompileError, match="begin with floats"):
        jit.call(
            function("votes = [0] * 4; votes[b.zero] += 0.5; return sum(votes)", tmp_path), Box()
        )


def test_numpys_functions_stay_within_their_arrays(tmp_path):
    with pytest.raises(IndexError):
        jit.call(function("np.take_along_axis(b.a, np.array([10**11]), 0)[0]", tmp_path), Box())


class Clamped(collections.namedtuple("Clamped", "x")):
    def __new__(cls, x):
        return super().__new__(cls, min(x, 3))


def test_what_numba_would_pass_over_is_refused():
    with pytest.raises(hrl.CompileError, match="Clamped"):
        jit.call(lambda: Clamped(9).x)
    with pytest.raises(hrl.CompileError, match="use float"):
        jit.call(lambda schedule: schedule == 1, hrl.Constant(1))


def test_a_variable_that_may_be_unset_cannot_hide_behind_a_comprehension():
    def shadowed(s):
        if s < 5:
            i = 5
        return [2 * i for i in range(3)][1] + i

    with pytest.raises(jit.CompileError, match="rename one"):
        jit.call(shadowed, 9)
