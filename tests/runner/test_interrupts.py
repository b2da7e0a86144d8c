"""Ctrl-C stops every thread, whatever it is doing. Unheard, each of these would run for hours."""

import _thread
import threading
import time

import pytest
from numba.core.compiler import CompilerBase
from worlds import corridor

import hrl
from hrl import jit

LOOP = corridor([0], ends=False)
HOURS = 10**13


def interrupt(work, after=0.3):
    before, timer = set(threading.enumerate()), threading.Timer(after, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        work()
    for thread in set(threading.enumerate()) - before:
        thread.join(60)
        assert not thread.is_alive()


class Dawdling(hrl.QLearning):
    def learn_from_step(self, step):
        for _ in range(min(self.initial_steps, 10**6 - 1) if self.clock.steps > 300 else 0):
            self.roll_out()

    def roll_out(self):
        for _ in range(100_000):
            self.rng.random()

    def prepare(self, task):
        super().prepare(task)
        self.initial_steps = int(self.initial_q)


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize(
    "make",
    [
        lambda n: hrl.QLearning(),
        lambda n: hrl.MCTS(simulations=n, depth=3),
        lambda n: hrl.MCTS(simulations=2, depth=n),
        lambda n: hrl.ReplayQLearning(replays=n),
        lambda n: hrl.ModelBasedLearning(backups=n),
        lambda n: Dawdling(initial_q=n),
    ],
    ids=["steps", "simulations", "a rollout", "replays", "backups", "a user's loop"],
)
@pytest.mark.slow
def test_in_a_run(monkeypatch, make, workers):
    monkeypatch.setattr(jit, "LONG_RUN", 10**18)
    monkeypatch.setattr(hrl.agents.mcts, "MOST_NODES", 1000)
    settings = {"window": HOURS, "seeds": 2, "workers": workers}
    hrl.run(LOOP, make(2), steps=1, **settings)
    interrupt(lambda: hrl.run(LOOP, make(HOURS), steps=HOURS, **settings))


def test_in_a_search():
    hrl.MCTS(simulations=2).search(LOOP, 0)
    interrupt(lambda: hrl.MCTS(simulations=HOURS).search(LOOP, 0))


def test_while_compiling_and_the_next_call_is_sound(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    notebook = {"__name__": "__main__"}
    exec("def f0(x): return x", notebook)
    for i in range(1, 9):
        exec(f"def f{i}(x): return f{i - 1}(x) + f{i - 1}(x)", notebook)
    with pytest.MonkeyPatch.context() as patch:
        # As in LLVM, an interrupt that comes here is lost.
        def deaf(self, function, compile=CompilerBase.compile_extra):
            try:
                time.sleep(0.5)
            except KeyboardInterrupt:
                pytest.fail("It came to the compiler")
            return compile(self, function)

        patch.setattr(CompilerBase, "compile_extra", deaf)
        interrupt(lambda: jit.call(notebook["f8"], 1))
    assert jit.call(notebook["f8"], 1) == 256
