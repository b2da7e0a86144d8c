import pickle

import numpy as np
import pytest
from worlds import corridor

import hrl
from hrl.results.job import Job, MemoryBatch


def job(runs, unfinished=False, agent="a", **config):
    """A job whose episodes have these lengths, and rewards equal to them."""
    steps = np.concatenate(runs)
    curves = {
        "seed": np.repeat(range(len(runs)), list(map(len, runs))),
        "steps": steps,
        "total_steps": np.concatenate([np.cumsum(run) for run in runs]),
        "reward": 1.0 * steps,
    }
    batch = MemoryBatch(
        list(range(len(runs))),
        [unfinished] * len(runs),
        {"curves": {k: c.copy for k, c in curves.items()}},
    )
    return Job(
        agent,
        config,
        {"metric": "reward", "curves": list(curves), "evaluations": []},
        batch.seeds,
        [batch],
    )


def test_seeds_whose_episodes_end_at_different_steps_share_one_grid():
    table = hrl.Results.of([job([[1, 1, 6], [3, 1]], episodes=3)]).by_step(points=4)
    assert table.total_steps.tolist() == [2, 4, 6, 8] * 2
    assert table.reward.tolist() == pytest.approx([1, 1, 1, 6, 3, 1, np.nan, np.nan], nan_ok=True)


def scores(results, metric=None):
    return [results.scores("a", metric, m).tolist() for m in ("first", "auc", "final")]


def test_each_episode_counts_once_and_the_one_that_the_budget_cut_not_at_all():
    results = hrl.Results.of([job([[70, 18, 4, 2, 4, 2], [100]], unfinished=True, steps=100)])
    assert scores(results) == [[70, 100], [19.6, 100], [3, 100]]
    assert results.by_step(points=2).reward.tolist() == [70, 7, 100, 100]


def test_an_episode_that_is_stuck_counts():
    results = hrl.Results.of([job([[1] * 40 + [60]], unfinished=True, steps=100)])
    assert scores(results) == [[1], [100 / 41], [60]]
    assert results.by_step(points=5).reward.tolist() == [1, 1, 60, 60, 60]


@pytest.mark.parametrize("steps", [10_000, 50_000])
def test_a_budget_of_steps_does_not_favour_long_episodes(rooms, steps):
    results = hrl.run(rooms, {"a": hrl.QLearning(epsilon=1)}, steps=steps, seeds=1500)
    points = results.by_step().pivot_table("steps", "seed", "total_steps").to_numpy().T
    for runs in map(np.array, [*scores(results), *points[[0, 3, 50, -1]]]):
        assert abs(runs.mean() - 697.7) < 3.5 * runs.std() / len(runs) ** 0.5


@pytest.mark.parametrize("budget", [{"steps": 20_000}, {"episodes": 4000}])
def test_a_metric_per_step_counts_each_step_once(budget):
    def outcomes(state, _):
        if state == 0:
            yield from [(0.5, -1, 1, True), (0.5, 1, 0, False)]
        else:
            yield 1, state + 1, state == 8, state == 8

    one_or_nine = hrl.MDP.from_function(outcomes, start=0, actions=["go"], gamma=1)
    results = hrl.run(one_or_nine, {"a": hrl.QLearning()}, seeds=20, **budget)
    assert np.mean(scores(results, "reward_per_step")[1:], axis=1) == pytest.approx(0.2, abs=0.01)
    assert results.by_step("reward_per_step").reward_per_step.mean() == pytest.approx(0.2, abs=0.01)


def test_a_threshold_is_not_reached_before_the_first_episode_ends():
    results = hrl.Results.of([job([[70, 30]], steps=100)])
    assert results.steps_to(50).median_steps.tolist() == [70]


def test_scores_and_thresholds():
    results = hrl.Results.of([job([list(range(1, 21)), [1] * 20], episodes=20)])
    assert [results.scores("a", measure=m).tolist() for m in ("first", "auc", "final")] == [
        [1, 1],
        [10.5, 1],
        [19.5, 1],
    ]
    row = results.steps_to(10, points=210).iloc[0]
    assert (row.reached, row.never, row.median_steps) == (1, 1, np.inf)


def test_compare_pairs_by_seed():
    runs = np.random.default_rng(0).integers(1, 1000, (8, 1))
    results = hrl.Results.of(
        [job(runs, agent="a"), job(runs + 2, agent="b"), job(runs[:4], agent="c")]
    )
    assert results.compare("b", "a").iloc[0][["difference", "low", "high", "p"]].tolist() == [
        2,
        2,
        2,
        0,
    ]
    with pytest.raises(ValueError, match="different seeds"):
        results.compare("c", "a")


def sweep(scores_by_alpha):
    return hrl.Results.of(
        [job(np.reshape(s, (-1, 1)), **{"agent.alpha": a}) for a, s in scores_by_alpha.items()]
    )


def test_the_best_setting_is_scored_on_fresh_seeds_and_flagged_at_an_edge():
    row = sweep({0.1: [1, 1, 5, 5], 0.2: [9, 9, 2, 2], 0.4: [1, 1, 7, 7]}).best().iloc[0]
    assert (row["agent.alpha"], row.auc, row.fresh_seeds, row.at_edge) == (0.2, 2, 2, "")
    assert sweep({0.1: [1, 1], 0.2: [2, 2]}).best().at_edge.tolist() == ["agent.alpha"]


def test_a_seed_among_the_settings_is_averaged_over_and_never_picked():
    by_count = {4: [[10] * 4, [12] * 4, [14] * 4], 8: [[1] * 4, [20] * 4, [3] * 4]}
    jobs = [
        job(np.reshape(runs, (-1, 1)), options={"random": {"count": count, "seed": seed}})
        for count, draws in by_count.items()
        for seed, runs in enumerate(draws)
    ]
    ((name, row),) = hrl.Results.of(jobs).best().iterrows()
    assert (name, row.auc, row.tried, row.draws) == ("options.random.count=4", 12, 2, 3)
    assert row.high - row.auc == pytest.approx(4.3027 * 2 / 3**0.5, abs=1e-3)
    alone = hrl.Results.of(jobs[3:]).best().iloc[0]
    assert (alone.auc, alone.fresh_seeds, alone.at_edge) == (8, 4, "")


def test_rliable_gets_runs_by_tasks():
    jobs = [job([[g], [g + 1], [g + 2]], agent=a, env={"goal": g}) for a in "ab" for g in (1, 5)]
    scores = hrl.Results.of(jobs).to_rliable()
    assert list(scores) == ["a", "b"] and scores["a"].tolist() == [[1, 5], [2, 6], [3, 7]]


def test_a_plot_draws_the_means_a_band_and_the_optimum(rooms, tmp_path):
    results = hrl.run(rooms, {"_$x": hrl.QLearning()}, steps=5000, seeds=5, evaluate_every=1000)
    axes = results.plot("value", path=tmp_path / "plot.pdf").axes[0]
    assert axes.lines[0].get_ydata() == pytest.approx(
        results.evaluations.groupby("total_steps").value.mean()
    )
    assert (
        axes.lines[-1].get_ydata()[0] == pytest.approx(0.0931093414) and len(axes.collections) == 1
    )
    assert [text.get_text() for text in axes.get_legend().texts] == [r"_\$x", "optimum"]
    with pytest.raises(ValueError, match="Did you mean 'reward'"):
        results.plot("rewards")


def test_saved_results_load_whole(tmp_path, interpreted):
    agents = {"../a": hrl.QLearning(), "b": hrl.QLearning(view=lambda s: s % 2)}
    results = hrl.run(corridor([1, 2]), agents, episodes=3, seeds=[5, 2], evaluate_every=4)
    results.save(tmp_path / "study")
    loaded = hrl.load_results(tmp_path / "study", seeds=[5, 2])
    assert loaded.curves.equals(results.curves) and loaded.evaluations.equals(results.evaluations)
    assert all(np.array_equal(loaded.q[name], results.q[name]) for name in agents)


def test_pictures_show_what_they_are_given(rooms, both, tmp_path):
    best, path = hrl.solve(rooms, both[4:]), tmp_path / "picture.png"
    assert (
        hrl.draw.values(rooms, best.V, path=path).axes[0].images[1].get_array()[1, 1] == best.value
    )
    arrows = hrl.draw.policy(rooms, best.policy, both[4:], path=path).axes[0].collections[-1]
    assert len(arrows.U) == 103 and (arrows.U[2], arrows.V[2]) == (1, 0)
    assert len(hrl.draw.options(rooms, both[4], path=path).axes[0].collections[-1].U) == 26
    panels = hrl.draw.sweeps(rooms, hrl.value_iteration(rooms, sweeps=2), path=path).axes
    assert panels[2].get_title() == "sweep 2: 8 cells"
    assert "100" in {
        t.get_text() for t in hrl.draw.graph(hrl.envs.building(), path=path).axes[0].texts
    }


def test_saving_adds_seeds_and_tells_worlds_apart(tmp_path, interpreted):
    for rewards, seeds in [([1], [0, 1]), ([1], [1, 2]), ([2], [0])]:
        hrl.run(corridor(rewards), hrl.QLearning(), episodes=1, seeds=seeds).save(tmp_path)
    assert [job.seeds for job in hrl.load_results(tmp_path).jobs] == [[0, 1, 2], [0]]


def test_an_endless_checkpoint_scores_worst(interpreted):
    world = hrl.MDP.from_reward_matrix([[-0.1, -1], [None, None]], goal=1, gamma=1)
    results = hrl.run(
        world, {"a": hrl.QLearning(alpha=1, epsilon=0.5)}, steps=100, evaluate_every=1
    )
    assert [results.scores("a", "learning_gap", m)[0] for m in ("auc", "final")] == [np.inf, 0]


def test_results_can_be_pickled(interpreted):
    results = hrl.run(corridor([1]), hrl.QLearning(), episodes=2)
    assert pickle.loads(pickle.dumps(results)).curves.equals(results.curves)
