import numpy as np
import pytest

import hrl


def test_the_eight_options_of_four_rooms(rooms, both):
    assert len(both) == 12
    option = next(o for o in both if o.name == "room (1, 1) to (3, 6)")
    room = {(r, c) for r in range(1, 6) for c in range(1, 6)}
    assert {rooms.labels[s] for s in np.flatnonzero(option.initiation)} == room | {(6, 2)}
    assert {rooms.labels[s] for s in np.flatnonzero(np.asarray(option.termination) == 0)} == room


def test_on_a_map_of_100000_cells_each_option_heads_for_its_target():
    mdp = hrl.envs.rooms(158, goal=None)
    undiscounted, cells = hrl.envs.rooms(158, goal=None, gamma=1), np.array(list(mdp.labels))
    for option in hrl.envs.hallway_options(mdp)[::3]:
        target = tuple(map(int, option.name.split(" to ")[1].strip("()").split(",")))
        model = hrl.option_model(undiscounted, option)
        distance = abs(cells - target).sum(axis=1)[model.can_start]
        # A step towards the target gains at least 2/3 − 1/3 of a cell on average.
        assert (model.duration[model.can_start] < 3 * distance).all()
        arrives = model.F[:, [mdp.index(target)]].toarray().ravel()[model.can_start]
        assert arrives.min() > 0.5 and np.median(arrives) == pytest.approx(1)
