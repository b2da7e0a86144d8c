"""Other libraries' tree search. Each function gives a search of 1,000 simulations, to be timed."""

from collections.abc import Callable
from typing import Any

from experiments.benchmarks.peers import four_rooms as task


def open_spiel_catch() -> Callable[[], Any]:
    import pyspiel

    game = pyspiel.load_game("catch(rows=51,columns=5)")
    state = game.new_initial_state().child(1)
    bot = pyspiel.MCTSBot(
        game, pyspiel.RandomRolloutEvaluator(1, 0), 2.0, 1000, 1000, False, 0, False
    )
    return lambda: bot.mcts_search(state)


def mctx_four_rooms(batch: int) -> Callable[[], Any]:
    """That many searches at once, with random rollouts of 50 steps as leaf values."""
    import jax
    import jax.numpy as jnp
    import mctx

    successors, prior = jnp.asarray(task.NEXT), jnp.zeros((batch, 4))

    def move(state: Any, action: Any, slip: Any) -> tuple[Any, Any]:
        after = jnp.where(state == task.GOAL, state, successors[state, action, slip])
        return after, 1.0 * ((after == task.GOAL) & (state != task.GOAL))

    def roll_out(key: Any, state: Any) -> Any:
        draws = jax.random.randint(key, (50, batch), 0, 36)
        _, rewards = jax.lax.scan(lambda s, draw: move(s, draw // 9, draw % 9), state, draws)
        return task.GAMMA ** jnp.arange(50) @ rewards

    def recur(_: Any, key: Any, action: Any, state: Any) -> Any:
        first, second = jax.random.split(key)
        after, reward = move(state, action, jax.random.randint(first, (batch,), 0, 9))
        discount = jnp.full(batch, task.GAMMA)
        output = mctx.RecurrentFnOutput(
            reward=reward, discount=discount, prior_logits=prior, value=roll_out(second, after)
        )
        return output, after

    root = mctx.RootFnOutput(
        prior_logits=prior, value=jnp.zeros(batch), embedding=jnp.full(batch, task.START)
    )
    search = jax.jit(
        lambda key: mctx.muzero_policy(None, key, root, recur, 1000, max_depth=50).action
    )
    return lambda: search(jax.random.key(0)).block_until_ready()
