import random
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import hrl

SAMPLES = Path(__file__).parent / "samples"
ROOMS = ["rooms.txt", "rooms_spaced.txt", "rooms_letters.txt", "rooms_sized.txt"]
WIDE_DOORS = """
#############
#S..#...#...#
#.......#...#
#...........#
#...#.......#
#...#...#..G#
#############
"""
CORRIDORS = """
###############
#S..#######...#
#.............#
#...#######...#
############.##
############.##
###########...#
###########..G#
###############
"""
pytestmark = pytest.mark.usefixtures("interpreted")


@pytest.fixture
def read(tmp_path):
    def read(text, **settings):
        path = tmp_path / "map.txt"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return hrl.read_map(path, **settings)

    return read


def where(mdp, mask):
    return {mdp.labels[s] for s in np.flatnonzero(mask)}


@pytest.mark.parametrize("name", ROOMS)
def test_one_map_in_each_spelling(name):
    mdp = hrl.read_map(SAMPLES / name)
    assert mdp.n_states == 19
    assert where(mdp, mdp.start) == {(1, 1)} and where(mdp, mdp.terminal) == {(3, 7)}
    assert hrl.solve(mdp).value == pytest.approx(0.9**7)


def test_the_best_way_goes_round_the_penalties():
    path = SAMPLES / "penalty_rooms.txt"
    mdp = hrl.read_map(path, legend={"P": -1})
    assert mdp.transitions((3, 1), "right") == [(1, (3, 2), -1, False)]
    assert hrl.solve(mdp).value == pytest.approx(0.9**17)
    with pytest.raises(ValueError, match=r"line 2: 'P' in cell \(1, 2\) is unknown.*legend="):
        hrl.read_map(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n \n", "is empty"),
        ("S.G".encode("utf-16"), "save it as UTF-8"),
        ("\n#####\n#S.G##\n#####\n", "line 3: this row has 6 cells, but most have 5"),
        ("#####\n#S?G#\n#####\n", r"line 2: '\?' in cell \(1, 2\) is unknown"),
        ("#####\n#..G#\n#####\n", "has no start"),
        ("###\n###\n", "has no start"),
        ("#####\n#S#G#\n#####\n", "line 2: 'G' .* cannot be reached"),
        ("#####\n#S.G#\n#####\n#S..#\n", "line 4: 'S' .* no goal can be reached"),
        ("4,5\n#####\n#S.G#\n#####\n", "gives its size as 4,5, but is 3 by 5"),
        ("S,,#\n,,\n#,,G\n", "line 2: this row is all blank"),
        ("#,#,#,#\n#,S.,G\n#,#,#,#\n", "line 2: 'S.' is not a single character"),
    ],
)
def test_a_faulty_map_is_named(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_a_legend_gives_walls_pits_and_prizes(read):
    legend = {1: "wall", 0: "open", "H": "pit", "$": {"reward": 5, "terminal": True}}
    mdp = read("1H1\n0S$\n", legend=legend, step_reward=-0.5)
    assert [mdp.transitions((1, 1), move) for move in ("up", "left", "right")] == [
        [(1, (0, 1), -1.5, True)],
        [(1, (1, 0), -0.5, False)],
        [(1, (1, 2), 4.5, True)],
    ]


def test_a_sheet_may_leave_open_cells_empty(read):
    mdp = read("S,,,\n,#,,\n,,G,\n")
    assert mdp.n_states == 8 and hrl.solve(mdp).value == pytest.approx(0.9**3)


def test_several_starts_and_goals(read):
    mdp = read("GS...S.G\n")
    assert mdp.start.tolist() == [0, 0.5, 0, 0, 0, 0.5, 0, 0]
    assert hrl.solve(mdp).value == pytest.approx((1 + 0.9) / 2)
    assert hrl.solve(read("GS...S.G\n", start=(0, 3))).value == pytest.approx(0.81)
    assert hrl.solve(read("G..\n", start="uniform")).value == pytest.approx(0.95)


def test_a_slip_goes_each_other_way_alike():
    mdp, chances = hrl.read_map(SAMPLES / "rooms.txt", slip=1 / 3), {}
    for probability, cell, *_ in mdp.transitions((1, 1), "right"):
        chances[cell] = chances.get(cell, 0) + probability
    assert chances == pytest.approx({(1, 2): 2 / 3, (2, 1): 1 / 9, (1, 1): 2 / 9})


@pytest.mark.parametrize(
    ("text", "doors", "steps"),
    [
        *(((SAMPLES / name).read_text(), {"(2, 4)"}, 8) for name in ROOMS),
        ((SAMPLES / "penalty_rooms.txt").read_text().replace("P", "."), {"(3, 7)"}, 12),
        (WIDE_DOORS, {"(2, 4)", "(3, 8)"}, 14),
        (CORRIDORS, {"(2, 7)", "(4, 12)"}, 18),
    ],
    ids=[*ROOMS, "penalty_rooms.txt", "wide doors", "corridors"],
)
def test_hallway_options_alone_reach_the_goal(read, text, doors, steps):
    mdp = read(text)
    options = hrl.envs.hallway_options(mdp)
    goal = str(*where(mdp, mdp.terminal))
    assert {option.name.split(" to ")[1] for option in options} == doors | {goal}
    assert hrl.solve(mdp, options).value == pytest.approx(0.9 ** (steps - 1))
    agent = hrl.SMDPQLearning(options=options)
    lengths = hrl.run(mdp, agent, episodes=3, max_episode_steps=5000).curves["steps"]
    assert len(lengths) == 3 and steps <= lengths.min() <= lengths.max() < 5000


def random_file(rng):
    """The text of a map in some ordinary spelling, its open cells, its start and its goal."""
    height, width, cells = rng.randint(4, 8), rng.randint(4, 9), [(1, 1), (1, 2)]
    for _ in range(40):
        (row, column), (down, right) = rng.choice(cells), rng.choice([(0, 1), (1, 0), (0, -1)])
        if 0 < row + down < height - 1 and 0 < column + right < width - 1:
            cells.append((row + down, column + right))
    start, goal = rng.sample(sorted(set(cells)), 2)
    wall, floor, s, g = rng.choice(["#.SG", "w-ag", "X.SG", "# SG", "x_sg"])
    marks = dict.fromkeys(cells, floor) | {start: s, goal: g}
    separator, indent = rng.choice(["", "", " ", ",", ";", "\t", ", "]), rng.choice(["", "  "])
    lines = [
        indent + separator.join(marks.get((r, c), wall) for c in range(width)) + " " * (r % 2)
        for r in range(height)
    ]
    above = rng.choice([[], [""], [f"{height},{width}"], [f"{width} {height}"]])
    newline = rng.choice(["\n", "\r\n"])
    text = rng.choice(["", "\ufeff"]) + newline.join(above + lines) + newline * rng.randrange(3)
    return text, set(cells), start, goal


def test_random_maps_in_random_spellings(read):
    for seed in range(200):
        text, cells, start, goal = random_file(random.Random(seed))
        mdp = read(text)
        assert set(mdp.labels) == cells, text
        assert where(mdp, mdp.start) == {start} and where(mdp, mdp.terminal) == {goal}, text
        if seed < 20:
            steps = nx.shortest_path_length(nx.grid_2d_graph(9, 9).subgraph(cells), start, goal)
            assert hrl.solve(mdp).value == pytest.approx(0.9 ** (steps - 1))


def test_damaged_maps_keep_their_goals_or_give_an_error_that_names_them(read):
    pieces = ["", "", ",", ";", "\t", " ", "\n", '"', "#", "?", "é", "\0", "\x0c", "\xa0", "9" * 30]
    refused = 0
    for seed in range(600):
        rng = random.Random(seed)
        text, *_ = random_file(rng)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(pieces) + text[at + rng.choice([0, 1, 1, 5, 999]) :]
        try:
            mdp = read(text)
        except ValueError as error:
            assert "map.txt" in str(error), text
            refused += 1
        else:
            assert mdp.terminal.sum() == text.lower().count("g"), text
            assert np.count_nonzero(mdp.start) == 1, text
    assert 300 < refused < 600


@pytest.mark.parametrize("gap", [" ", "  ", "   ", "     ", "\t", " \t"])
@pytest.mark.parametrize("floor", ". ")
def test_cells_may_be_parted_by_any_spacing(read, gap, floor):
    mdp = read("\n".join(map(gap.join, ["#####", f"#S{floor}G#", "#####"])))
    assert mdp.n_states == 3 and hrl.solve(mdp).value == pytest.approx(0.9)
    assert read(gap.join("#S.G#")).n_states == 3


@pytest.mark.parametrize(
    "text",
    [
        "# # # # # #\n# S -10 2.5 G #\n# # 5 # # #\n",
        "#   #   #   #   #   #\n#   S  -10  2.5 G   #\n#   #   5   #   #   #\n",
        "#,#,#,#,#,#\n#,S,−10,+2.5,G,#\n#,#,5,#,#,#\n",
    ],
)
def test_a_number_is_a_cell_that_pays_it(read, text):
    mdp = read(text)
    assert mdp.n_states == 5 and mdp.transitions((1, 1), "right") == [(1, (1, 2), -10, False)]
    assert [mdp.transitions((1, 2), move)[0][2] for move in ("right", "down")] == [2.5, 5]


@pytest.mark.parametrize("text", ["# S 5 G #", "1 1 1\nS -1 G\n", "#S5G#"])
def test_a_digit_that_may_be_no_reward_needs_a_legend(read, text):
    with pytest.raises(ValueError, match=r"'[15]' in cell .* is unknown.*legend="):
        read(text)


MOVING_AI = "type octile\nheight 3\nwidth 4\nmap\n.GS@\nTO.W\n.@..\n"


def test_a_moving_ai_map(read):
    mdp = read(MOVING_AI)
    assert list(mdp.labels) == [(0, 0), (0, 1), (0, 2), (1, 2), (2, 0), (2, 2), (2, 3)]
    assert mdp.start == pytest.approx([1 / 7] * 7) and not mdp.terminal.any()
    assert hrl.solve(read(MOVING_AI, start=(0, 0), goal=(2, 3))).value == pytest.approx(0.9**4)
    mdp = read(MOVING_AI, goal=(0, 2))
    assert where(mdp, mdp.start == 0) == {(0, 2), (2, 0)}
    with pytest.raises(ValueError, match="gives its size as 3,4, but is 2 by 4"):
        read(MOVING_AI[:-5])


def test_a_goal_that_is_given_replaces_the_maps(read):
    mdp = read("S.G.", goal=(0, 3))
    assert hrl.solve(mdp).value == pytest.approx(0.81) and where(mdp, mdp.terminal) == {(0, 3)}
