import random
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import hrl

SAMPLES = Path(__file__).parent / "samples"
BUILDINGS = ["building.csv", "building_sheet.csv", "building_edges.csv"]
VALUES = [400, 500, 320, 400, 500, 500]
pytestmark = pytest.mark.usefixtures("interpreted")


@pytest.fixture
def read(tmp_path):
    def read(text, goal=None, **settings):
        path = tmp_path / "graph.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return hrl.read_graph(path, goal=goal, gamma=0.8, **settings)

    return read


def edges_of(mdp):
    return {(a, b): reward for a, b, reward in mdp.to_networkx().edges(data="reward")}


@pytest.mark.parametrize("name", BUILDINGS)
def test_the_building_in_each_spelling(name):
    mdp = hrl.read_graph(SAMPLES / name, goal=5, gamma=0.8, at_goal="continue")
    assert list(mdp.labels) == list(range(6))
    assert hrl.solve(mdp).V.tolist() == pytest.approx(VALUES)
    ending = hrl.read_graph(SAMPLES / name, goal="5", gamma=0.8)
    assert hrl.solve(ending).V.tolist() == pytest.approx([80, 100, 64, 80, 100, 0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (b"from,to,reward\ncaf\xe9,a,1\n", "save it as UTF-8"),
        ("from,to,reward\n", "has no edges"),
        ("from,to\n0,1\n", "line 1: there is no 'reward' column"),
        ("from,to,reward\n0,1,1\n1,0,2\n0,1,3\n", "lines 2, 4: state 0, action 1 is repeated"),
        ("from,to,reward\n0,1,1\n\n1,0,2\n0,1,3\n", "lines 2, 5: state 0, action 1 is repeated"),
        ("from,to,reward\n0,1,1\n1,0,lots\n", "line 3: 'lots' is not a number"),
        ("from,to,reward\n0,1,1\n1,0,inf\n", "line 3: 'inf' is not a number"),
        ("from,to,reward\n0,1,1\n1,0\n", "line 3: 'reward' is empty"),
        ("from,to,reward\na,b,1\n,a,1\n", "line 3: 'from' is empty"),
        ("from,to,reward\n0,1,1\n1,0,2,3\n", "line 3: this row has more cells"),
        ("from,to,reward\n0,1,1\n1,0,1\n#REF!,0,1\n", "line 4: '#REF!' cannot be a state"),
        ("from,to,reward\n0,1,1\n1,0,1\nNaN,0,1\n", "line 4: 'NaN' cannot be a state"),
        ("from,to,reward\na,#2,1\n#2,a,1\n", "line 3: '#2' cannot be a state"),
        ("from;to;reward\n0;1;1,500\n1;0;2\n", "line 2: '1,500' could have a decimal mark"),
        ("from;to;reward\n0;1;1.500\n1;0;2\n", "line 2: '1.500' could have a decimal mark"),
        ("from,to,reward\nHall,hall,1\nhall,Hall,1\n", "'Hall' and 'hall'"),
        ("s,a,next,p,r\n0,go,0,0.5,1\n0,go,1,0.4,1\n1,go,1,1,0\n", "lines 2, 3: .* sum to 0.9"),
        ("s,a,next,p,r\n0,go,0,1.5,1\n0,go,1,-0.5,1\n1,go,1,1,0\n", "line 3: .* is negative"),
        ("-1,0\n0,100\n", "1 cells of -1 and 2 cells of 0.* no_edge=-1 or no_edge=0"),
        ("0,1,5\n1,2,5\n2,0,5\n", "3 by 3 matrix or a list of 3 edges"),
        (",1,,\n1,,1\n,1,,1\n1,,,\n", "line 2: this row has 3 cells, for 4 states"),
        (",#DIV/0!,\n1,,1\n,1,\n", "line 1: '#DIV/0!' is not a number"),
        (",0,1,2\n,,5,\n,5,,5\n,,5,\n", "line 1: this could be a header"),
    ],
)
def test_a_faulty_file_is_named(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_a_goal_must_be_a_state_with_a_way_in(read):
    text = "from,to,reward\n0,1,1\n1,0,1\n2,0,1\n"
    with pytest.raises(ValueError, match="the goal 2 cannot be reached"):
        read(text, goal=2)
    with pytest.raises(ValueError, match="The goal 7 is not a state"):
        read(text, goal=7)


def test_settings_decide_what_the_file_leaves_open(read):
    assert edges_of(read("-1,0\n0,9\n", no_edge=-1)) == {(0, 1): 0, (1, 0): 0, (1, 1): 9}
    assert edges_of(read("-1,0\n0,9\n", no_edge=0)) == {(0, 0): -1, (1, 1): 9}
    assert len(edges_of(read("-1,0\n0,9\n", no_edge="blank"))) == 4
    text = "0,1,5\n1,2,6\n2,0,7\n"
    assert edges_of(read(text, layout="edges")) == {(0, 1): 5, (1, 2): 6, (2, 0): 7}
    assert edges_of(read(text, layout="matrix", no_edge=0))[1, 2] == 6
    text = "from;to;reward\n0;0;1,500\n"
    assert edges_of(read(text, decimal=",")) == {(0, 0): 1.5}
    assert edges_of(read(text, decimal=".")) == {(0, 0): 1500}


@pytest.mark.parametrize(
    "text",
    [
        "0,1\n,1500.5\n-2,\n",
        "1,0,-2\n0,1,1500.5\n",
        "# to from reward\n1 0 1500.5\n0 1 -2\n",
        "0.000e+00 1.000e+00 1.5005e+03\n1.000e+00 0.000e+00 -2.000e+00\n",
        ",source,target,weight\n0,0.0,1.0,1500.5\n1,1.0,0.0,-2\n",
        'from,to,reward\n0,1,"1,500.5"\n# back, "at a cost, as, ever\n1,0,(2)\n',
        "from;to;reward\n0;1;1.500,5\n;;\n1;0;−2\n",
    ],
)
def test_files_as_other_programs_write_them(read, text):
    assert edges_of(read(text)) == {(0, 1): 1500.5, (1, 0): -2}


def test_names_keep_their_zeros_and_their_order(read):
    assert list(read("from,to,reward\n10,01,1\n01,10,1\n").labels) == ["10", "01"]
    assert list(read("from,to,reward\nc,a,1\nb,c,1\na,b,1\n").labels) == ["c", "a", "b"]


def test_actions_with_probabilities(read):
    mdp = read(
        "state,action,next_state,probability,reward\n"
        "home,walk,work,1,1\nhome,bus,work,75%,4\nhome,bus,home,1/4,-1\n",
        goal="work",
    )
    assert mdp.transitions("home", "bus") == [(0.75, "work", 4, True), (0.25, "home", -1, False)]
    assert hrl.solve(mdp).value == pytest.approx(2.75 / 0.8)


@pytest.mark.parametrize("at_goal", ["terminate", "continue"])
def test_a_graph_survives_networkx(at_goal):
    mdp = hrl.read_graph(SAMPLES / "building.csv", goal=5, gamma=0.8, at_goal=at_goal, start=2)
    back = hrl.MDP.from_networkx(mdp.to_networkx(), gamma=0.8)
    assert back.labels == mdp.labels and back.start.tolist() == [0, 0, 1, 0, 0, 0]
    assert back.outcomes.ending.tolist() == mdp.outcomes.ending.tolist()
    assert hrl.solve(back).value == pytest.approx(64 if at_goal == "terminate" else 320)


def test_a_slippery_map_survives_networkx():
    mdp = hrl.read_map(SAMPLES / "rooms.txt", slip=0.3)
    back = hrl.MDP.from_networkx(mdp.to_networkx(), gamma=0.9)
    np.testing.assert_allclose(hrl.solve(back).Q, hrl.solve(mdp).Q, atol=1e-7)


def test_an_undirected_graph_gives_shortest_paths():
    graph = nx.cycle_graph(6)
    nx.set_edge_attributes(graph, -1, "reward")
    mdp = hrl.MDP.from_networkx(graph, goal=0, gamma=1)
    assert hrl.solve(mdp).V.tolist() == pytest.approx([0, -1, -2, -3, -2, -1])


def random_file(rng):
    """The text of a graph in some ordinary spelling, and its edges."""
    n, is_named, is_matrix = rng.randint(4, 7), rng.random() < 0.5, rng.random() < 0.5
    separator = rng.choice(",;\t" if is_matrix else ",;\t ")
    labels = rng.sample(["hall", "den", "café", "lab", "yard", "loft", "B2"], n)
    labels = labels if is_named else list(range(n))
    pairs = [(labels[i], labels[(i + k) % n]) for i in range(n) for k in (1, rng.choice([0, 1, 2]))]
    edges = {pair: rng.choice([0, -1, 100, 2.5, -0.25, 1e-05]) for pair in pairs}
    mark = rng.choice(".,") if separator in ";\t" else "."
    spelled = {pair: str(reward).replace(".", mark) for pair, reward in edges.items()}
    if is_matrix:
        blank = rng.choice(["", "-", "NaN"])
        rows = [[spelled.get((a, b), blank) for b in labels] for a in labels]
        if is_named or rng.random() < 0.5:
            named = [[label, *row] for label, row in zip(labels, rows, strict=True)]
            rows = [[rng.choice(["", "room"]), *labels], *rng.sample(named, n)]
    else:
        rows = [[*pair, reward] for pair, reward in rng.sample(list(spelled.items()), len(edges))]
        if header := rng.choice([["from", "to", "reward"], ["Source", "Target", "Weight"], None]):
            order = rng.sample(range(3), 3)
            rows = [[row[i] for i in order] for row in [header, *rows]]
    form = rng.choice(["{}", '"{}"', "{}" if separator == " " else " {} "])
    lines = [separator.join(form.format(cell) for cell in row) for row in rows]
    above = rng.choice([[], [], ["# rewards"], ["Rewards", ""]])
    newline = rng.choice(["\n", "\r\n"])
    text = rng.choice(["", "\ufeff"]) + newline.join(above + lines) + newline * rng.randrange(3)
    return text, edges


def test_random_graphs_in_random_spellings(read):
    for seed in range(300):
        text, edges = random_file(random.Random(seed))
        assert edges_of(read(text)) == edges, text


def test_damaged_files_give_a_sound_graph_or_an_error_that_names_them(read):
    pieces = ["", "", ",", ";", "\t", " ", "\n", '"', "#", "x", "-", ".", "9" * 400, "e999", "\0"]
    refused = 0
    for seed in range(500):
        rng = random.Random(seed)
        text, _ = random_file(rng)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(pieces) + text[at + rng.choice([0, 1, 1, 5, 999]) :]
        try:
            mdp = read(text)
        except ValueError as error:
            assert "graph.csv" in str(error), text
            refused += 1
        else:
            assert np.isfinite(mdp.outcomes.reward).all() and (mdp.outcomes.probability == 1).all()
    assert 250 < refused < 500


@pytest.mark.parametrize(
    "text", ["from,to,reward\na,b,1\n#1,b,-1\nb,a,1\n", "#1 b -1\na b 1\nb a 1\n"]
)
def test_an_edge_is_never_lost_as_a_comment(read, text):
    with pytest.raises(ValueError, match="'#1' cannot be a state's name"):
        read(text)
    assert len(edges_of(read(text.replace("#", "# ")))) == 2


def test_an_open_quote_swallows_no_rows(read):
    with pytest.raises(ValueError, match="line 3: this row has an open quote"):
        read('from,to,reward,note\na,b,1,\nb,a,1,"back\nb,b,5,\n')


WRITERS = {
    "edgelist": nx.write_edgelist,
    "txt": nx.write_weighted_edgelist,
    "graphml": nx.write_graphml,
    "gexf": nx.write_gexf,
    "gml": nx.write_gml,
}


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("nodes", [[0, 1, 2], ["hall", "den", "yard"]])
def test_the_files_of_networkx(tmp_path, suffix, nodes):
    graph = nx.DiGraph()
    graph.add_weighted_edges_from([(nodes[0], nodes[1], -1), (nodes[1], nodes[2], -2.0)])
    WRITERS[suffix](graph, path := tmp_path / f"graph.{suffix}")
    settings = {"goal": nodes[2], "start": nodes[0], "gamma": 1}
    for mdp in (hrl.read_graph(path, **settings), hrl.MDP.from_networkx(graph, **settings)):
        assert list(mdp.labels) == nodes and hrl.solve(mdp).value == -3
    back = hrl.read_graph(path, goal=nodes[0], start=nodes[2], gamma=1, directed=False)
    assert hrl.solve(back).value == -3


@pytest.mark.parametrize("suffix", ["edgelist", "graphml", "gexf"])
def test_a_grid_whose_nodes_are_tuples(tmp_path, suffix):
    graph = nx.grid_2d_graph(3, 3).to_directed()
    nx.set_edge_attributes(graph, np.float64(-1), "reward")
    WRITERS[suffix](graph, path := tmp_path / f"graph.{suffix}")
    assert hrl.solve(hrl.read_graph(path, goal=[2, 2], start=(0, 0), gamma=1)).value == -4


@pytest.mark.parametrize("suffix", ["graphml", "gexf", "gml"])
@pytest.mark.parametrize(
    "make",
    [
        hrl.envs.four_rooms,
        hrl.envs.building,
        lambda: hrl.envs.gymnasium("FrozenLake-v1", gamma=0.9),
        lambda: hrl.MDP.from_networkx(nx.grid_2d_graph(2, 2), goal=(1, 1), gamma=0.9),
    ],
)
def test_an_mdp_survives_a_file(tmp_path, suffix, make):
    mdp, path = make(), tmp_path / f"graph.{suffix}"
    graph = mdp.to_networkx()
    nx.write_gml(graph, path, str) if suffix == "gml" else WRITERS[suffix](graph, path)
    back = hrl.read_graph(path, goal=None, gamma=mdp.gamma)
    assert back.labels == mdp.labels and back.start == pytest.approx(mdp.start)
    assert pytest.approx(hrl.solve(mdp).V, abs=1e-7) == hrl.solve(back).V
    if suffix != "gexf":  # Which keeps nothing about the graph as a whole.
        assert (back.actions, back.max_episode_steps) == (mdp.actions, mdp.max_episode_steps)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.graphml", "<graphml", "g.graphml: "),
        ("g.edgelist", "a b {'weight': 1}\nb a {}\n", "from 'b' to 'a' has no weight"),
        ("g.edgelist", "a b {'weight': 1}\n#1 a {'weight': 1}\n", "line 2"),
        ("g.edgelist", "a b {'weight': 1}\nb\n", "line 2"),
    ],
)
def test_a_faulty_file_of_networkx_is_named(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(ValueError, match=message):
        hrl.read_graph(tmp_path / name, goal=None, gamma=0.9)


@pytest.mark.parametrize("row", ['#1,"b",-1', "#1,b,-1,", "#1,b,-1,a note"])
def test_an_edge_is_not_lost_as_a_comment_however_it_is_written(read, row):
    with pytest.raises(ValueError, match="line 3: '#1' cannot be a state's name"):
        read(f"from,to,reward,note\na,b,1,\n{row}\nb,a,1,\n")


@pytest.mark.parametrize("action", ["", "go,"])
def test_an_edge_can_end_the_episode(read, action):
    head = f"state,{action and 'action,'}next_state,reward,done\n"
    mdp = read(f"{head}a,{action}b,-1,True\nb,{action}a,-2,False\n")
    assert pytest.approx([-1, -2.8]) == hrl.solve(mdp).V
    with pytest.raises(ValueError, match="line 2: 'maybe' is neither"):
        read(f"{head}a,{action}a,-1,maybe\n")


def test_no_reward_of_a_graph_file_is_lost(tmp_path):
    graph = nx.Graph([(0, 1), (1, 2, {"reward": -2.0}), (2, 3, {"Reward": -4.0})])
    graph.graph["edge_default"] = {"reward": -1.0}
    nx.write_graphml(graph, path := tmp_path / "g.graphml")
    for directed in (True, False):
        assert hrl.solve(hrl.read_graph(path, goal=3, gamma=1, directed=directed)).V[0] == -7
    (path := tmp_path / "g.edgelist").write_text("a b {'cost': 1}\n")
    with pytest.raises(ValueError, match="have cost, but no reward"):
        hrl.read_graph(path, goal="b", gamma=1)


@pytest.mark.parametrize("separator", [",", " ", "   "])
@pytest.mark.parametrize("filler", ["", "  ", "\t", "{0}", "  # A note"])
def test_rows_that_say_nothing_keep_the_lines_counted(read, separator, filler):
    rows = [
        "# Made by hand",
        "from{0}to{0}reward",
        "a{0}b{0}1",
        filler,
        filler,
        "b{0}c{0}{1}",
        filler,
    ]
    text = "\n".join(rows)
    assert edges_of(read(text.format(separator, 2), "c")) == {("a", "b"): 1, ("b", "c"): 2}
    with pytest.raises(ValueError, match="line 6: 'two' is not a number"):
        read(text.format(separator, "two"), "c")
