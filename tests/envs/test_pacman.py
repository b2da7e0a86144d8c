import numpy as np
import pytest
from PIL import Image

import hrl
from hrl.envs import PacMan, avoid_ghosts, pacman_options
from hrl.testing import check_world

UP, DOWN, LEFT, RIGHT = range(4)
HALL = PacMan(maze="###########\n#P.o.....G#\n###########", chase=1, speed=1, edible_steps=9)


def step(state, action, world=HALL):
    after, points, ended = world.step(state, action, hrl.Random.from_seed(0))
    return after, world.score(points), ended


def test_a_dot_is_eaten_once_and_a_wall_stops():
    after, score, ended = step(HALL.position(), RIGHT)
    assert (after.cell, after.ghosts, after.dots_left, score, ended) == (1, (7,), 6, 9, False)
    again, score, _ = step(after, UP)
    assert (again.cell, again.ghosts, score) == (1, (6,), -1)


@pytest.mark.parametrize("ghost", [(1, 6), (1, 7)])
def test_pacman_cannot_swap_cells_with_a_ghost_or_meet_it(ghost):
    assert step(HALL.position((1, 5), [ghost], [(1, 2)]), RIGHT)[1:] == (-501, True)


def test_the_last_dot_wins_even_under_a_ghost():
    after, score, ended = step(HALL.position((1, 5), [(1, 6)], [(1, 6)]), RIGHT)
    assert (after.dots_left, score, ended) == (0, 509, True)


def test_a_big_dot_makes_ghosts_edible_at_once_and_for_a_while():
    after, score, ended = step(HALL.position((1, 2), [(1, 3)]), RIGHT)
    assert (score, ended, after.ghosts, after.edible) == (249, False, (8,), (0,))
    state, cells = step(HALL.position((1, 2), [(1, 5)]), RIGHT)[0], []
    rng = hrl.Random.from_seed(1)
    while state.edible[0]:
        cells.append(state.ghosts[0])
        state = HALL.step(state, UP, rng)[0]
    assert len(cells) == 8 and max(cells) > cells[0] >= 4


def test_an_eaten_ghost_does_not_revive_beside_pacman():
    after, _, ended = step(HALL.position((1, 8), [(1, 9)], edible=5), RIGHT)
    assert after.ghosts == (0,) and not ended


def test_the_options_and_the_constraint():
    options = hrl.Task.of(HALL, pacman_options(HALL)).options
    calm, chased = HALL.position((1, 4), dots=[(1, 3), (1, 6)]), HALL.position((1, 7))
    rng = hrl.Random.from_seed(0)
    assert [options.can_start(calm, o) for o in range(4)] == [True, True, False, False]
    assert [options.act(calm, o, rng) for o in (0, 1)] == [RIGHT, LEFT]
    assert options.act(chased, 3, rng) == LEFT and options.termination(chased, 0) == 1
    assert [options.termination(state, 3) for state in (chased, calm)] == [0, 1]
    assert [avoid_ghosts(chased, a) for a in range(4)] == [True, True, True, False]


@pytest.mark.parametrize(
    "world", [PacMan(), hrl.envs.FoodPredator(), hrl.envs.Bunny(), hrl.envs.MovingGoal()]
)
def test_simulators_compile_to_the_same_steps(world):
    assert check_world(world, steps=1500) is None


def test_the_chase_worlds_pay_as_described(interpreted):
    curves = hrl.run(hrl.envs.Bunny(), hrl.ModularAgent(), steps=300, window=1).curves
    paid = set(map(tuple, curves[["part.food", "part.wolf", "reward"]].to_numpy()))
    assert paid == {(1, 0.1, 1), (-0.1, -1, 0), (-0.1, 0.1, 0.5)}
    world, rng = hrl.envs.FoodPredator(slip=0), hrl.Random.from_seed(0)
    state = world.reset(rng)._replace(agent=0, food=(6, 6, 9), predator=12, predator_moves=True)
    after, reward, _ = world.step(state, 7, rng)
    assert (
        reward == (1, 1, 0, 0)
        and after.predator == 6
        and after.food[2] == 9
        and 6 not in after.food
    )


@pytest.mark.slow
def test_a_trained_agent_clears_the_small_maze_in_most_games(tmp_path):
    world = PacMan()
    agent = hrl.SMDPQLearning(
        pacman_options(world), alpha=0.05, epsilon=hrl.Linear(0.2, 0, steps=2e6)
    )
    results = hrl.run(world, agent, steps=3e6, evaluate_every=3e6, evaluation_episodes=1000)
    assert results.evaluations["greedy.part.won"][0] > 0.55
    played = hrl.play(world, agent, results, steps=6)
    hrl.draw.episode(world, played, path=tmp_path / "game.gif")
    assert Image.open(tmp_path / "game.gif").n_frames == len(played.states) == 7
    assert set(played.options) <= {option.name for option in agent.options}
    alone = hrl.run(world, agent, steps=3e6)
    assert np.array_equal(alone.q["SMDPQLearning"], results.q["SMDPQLearning"])


@pytest.mark.slow
def test_learned_options_go_the_way_that_the_script_does():
    scripted = pacman_options(world := PacMan())
    learned = hrl.learn_options(world, scripted, steps=300_000)
    assert learned[0].policy[:16:4].argmax(axis=1).tolist() == [UP, DOWN, LEFT, RIGHT]


def test_the_full_maze_and_bad_ones():
    assert len(PacMan(maze="full").maze.homes) == 4
    for maze, message in [
        ("#P.#\n#G?#", "line 2"),
        ("P.#G\n####", "walled off"),
        ("P..\n...", "0 G"),
        ("smal", "small"),
    ]:
        with pytest.raises(ValueError, match=message):
            PacMan(maze=maze)


def test_a_published_layout_may_have_a_wall_to_spare_and_numbered_ghosts():
    rows = ["%%%%%%", "%P. 1%", "%%%%%%"]
    plain, spare = (hrl.envs.PacMan(maze="\n".join(rows) + more) for more in ("", "%"))
    assert spare.opening == plain.opening and list(spare.maze.cells) == list(plain.maze.cells)
    with pytest.raises(ValueError, match="line 3: this row has 7 cells"):
        hrl.envs.PacMan(maze="\n".join(rows) + ".")
