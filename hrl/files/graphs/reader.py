"""Tells an edge list from a matrix, and makes the MDP."""

from typing import Any

import attrs
import numpy as np

from hrl.core import checks
from hrl.core.labels import Labels
from hrl.files.graphs import edge_lists, matrices, networks
from hrl.files.graphs.cells import is_word
from hrl.files.graphs.sheets import Sheet
from hrl.files.text_grid import read_text
from hrl.worlds.mdp import MDP
from hrl.worlds.outcomes import Listing
from hrl.worlds.sources.edges import mask_of, plain_edges, with_goals


def read_graph(
    path: Any,
    *,
    goal: Any,
    gamma: float,
    at_goal: str = "terminate",
    start: Any = None,
    no_edge: float | str | None = None,
    layout: str | None = None,
    decimal: str | None = None,
    directed: bool = True,
) -> MDP:
    """An MDP from a reward matrix, or from an edge list with the columns from, to and reward.

    An edge list may also have an action, and with it a probability. States are names or numbers.
    NetworkX's GraphML, GEXF, GML and edge lists are read as `MDP.from_networkx` reads a graph.
    `goal`, `at_goal` and `start` are as in `MDP.from_reward_matrix`. The next three are asked for
    only if the file leaves them open.

    Args:
        no_edge: the number that a matrix uses for no edge, or "blank" if none does.
        layout: "matrix" or "edges".
        decimal: "." or ",".
        directed: if false, each edge also goes back, for the same reward unless that is listed.
    """
    if no_edge not in (None, "blank"):
        checks.number("no_edge", no_edge)
    decimal = decimal and checks.one_of("decimal", decimal, [".", ","])
    layout = layout and checks.one_of("layout", layout, ["matrix", "edges"])
    text = read_text(path)
    listing = networks.read(path, text) or _read(Sheet(path, text, decimal), layout, no_edge)
    if not checks.flag("directed", directed):
        listing = _both_ways(path, listing)
    goal, start = (_as_labels(chosen, listing.labels) for chosen in (goal, start))
    _check_names(path, listing.labels)
    is_open = ~mask_of(listing.labels, goal, "goal")
    source = np.repeat(listing.state, listing.count)
    is_open[listing.next_state[listing.next_state != source]] = True
    if (s := checks.first_true(~is_open)) is not None:
        raise ValueError(
            f"{path}: the goal {listing.labels[s]!r} cannot be reached: no edge leads to it"
        )
    try:
        return MDP.from_listing(with_goals(listing, goal, at_goal, start), gamma)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _read(sheet: Sheet, layout: str | None, no_edge: Any) -> Listing:
    rows = [
        (line, cells) for line, cells in sheet.head if any(cells) and not matrices.is_title(cells)
    ]
    for line, cells in rows[:10] if layout != "matrix" else []:
        if columns := edge_lists.columns_of(cells):
            return edge_lists.read(sheet, line, len(cells), columns)
    # NumPy writes its header as a comment.
    for line, text in sheet.comments.items() if rows and layout != "matrix" else []:
        cells = text.lstrip("# ").split(sheet.separator.strip() or None)
        columns = edge_lists.columns_of(cells) or {}
        if line < rows[0][0] and len(cells) == len(rows[0][1]) and "reward" in columns:
            return edge_lists.read(sheet, line, len(cells), columns)
    is_three_wide = bool(rows) and all(len(cells) == 3 and all(cells) for _, cells in rows)
    could_be_edges = is_three_wide and not is_word(rows[0][1][2])
    if could_be_edges and layout is None and len(rows) == 3 and not is_word(rows[1][1][1]):
        if not any(cell in ("-", "–") for _, cells in rows for cell in cells):
            raise ValueError(
                f"{sheet.name} could be a 3 by 3 matrix or a list of 3 edges: give layout='matrix'"
                " or layout='edges', or add the header from,to,reward"
            )
    elif layout == "edges" or (could_be_edges and layout is None):
        return edge_lists.read(
            sheet, rows[0][0] - 1 if rows else 0, 3, {"from": 0, "to": 1, "reward": 2}
        )
    return matrices.read(sheet, no_edge)


def _both_ways(path: Any, listing: Listing) -> Listing:
    if listing.actions is not listing.labels:
        raise ValueError(f"{path} names its actions, so its edges cannot be taken to go both ways")
    if listing.ending is not None and listing.ending.any():
        raise ValueError(f"{path} has edges that end the episode, which cannot go both ways")
    source, target, n = listing.state, listing.next_state, np.int64(len(listing.labels))
    back = ~np.isin(target * n + source, source * n + target)
    ends = np.append(source, target[back]), np.append(target, source[back])
    both = plain_edges(listing.labels, *ends, np.append(listing.reward, listing.reward[back]))
    return attrs.evolve(both, start=listing.start, terminal=listing.terminal)


def _as_labels(chosen: Any, labels: Labels) -> Any:
    """A config cannot tell the name "5" from the number, so either will do."""
    if isinstance(chosen, list | tuple | set) and chosen not in labels:
        return [_as_labels(each, labels) for each in chosen]
    spellings = [chosen, str(chosen), *([int(chosen)] if str(chosen).isdecimal() else [])]
    return next((each for each in spellings if chosen is not None and each in labels), chosen)


def _check_names(path: Any, labels: Labels) -> None:
    if not all(isinstance(name, str) for name in labels) or len(
        {name.casefold() for name in labels}
    ) == len(labels):
        return
    seen: dict[str, str] = {}
    for name in (name for name in labels if len(name) > 1):
        if seen.setdefault(name.casefold(), name) != name:
            raise ValueError(
                f"{path} has the states {seen[name.casefold()]!r} and {name!r}. Spell them"
                " alike if they are one, or make them differ by more than case"
            )
