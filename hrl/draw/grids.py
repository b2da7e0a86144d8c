"""Values, policies and options on grid worlds."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure

from hrl.core.labels import Cells
from hrl.core.sparse import entries_of
from hrl.options.option import Option, names_of, option_list, primitives
from hrl.options.tabulated import TabulatedOptions
from hrl.planning.smdp import SMDP
from hrl.results import canvas
from hrl.worlds.grid import MOVES
from hrl.worlds.mdp import MDP

MOST_OPTIONS = 32
_MOST_ARROWS = 10_000


def _cells(mdp: MDP) -> Cells:
    if not isinstance(getattr(mdp, "labels", None), Cells):
        raise TypeError(f"This picture needs a grid world, such as four_rooms, not {mdp!r}")
    return mdp.labels  # type: ignore[return-value]


def _paint(axes: Any, mdp: MDP, numbers: Any, title: str, **style: Any) -> Any:
    """Colour the cells that have a finite number, and mark the goals and a single start."""
    cells, numbers = _cells(mdp), np.asarray(numbers, np.float64)
    if numbers.shape != (mdp.n_states,):
        raise ValueError(f"Expected a number for each of {mdp.n_states} states: {numbers.shape}")
    is_wall = cells.numbers < 0
    axes.imshow(is_wall, cmap="Greys", vmin=0, vmax=1.3, interpolation="nearest")
    shown = np.ma.masked_invalid(np.where(is_wall, np.nan, numbers[cells.numbers]))
    image = axes.imshow(shown, interpolation="nearest", **style)
    marks = {"*": mdp.terminal, "o": mdp.start == 1}
    for marker, where in marks.items():
        place = cells.columns[where], cells.rows[where]
        axes.scatter(*place, s=40, marker=marker, c="none", edgecolors=canvas.COLOURS[1], lw=0.8)
    axes.set_title(canvas.text(title, 34))
    axes.set_axis_off()
    return image


def _arrows(
    axes: Any, mdp: MDP, table: TabulatedOptions, state: Any, option: Any, colour: Any
) -> None:
    """The actions that these options take in these states; fainter if less likely."""
    if len(state) > _MOST_ARROWS:
        return
    which, call, chance = np.arange(len(state)), option, np.ones(len(state))
    action = table.calls.primitive[call]
    while (is_open := action < 0).any():
        at, caller = state[which[is_open]], call[is_open]
        places, counts = entries_of(table.policy.indptr, table.entries.find_all(at, caller))
        caller, picked = np.repeat(caller, counts), table.choice[places]
        is_nested = table.calls.n_children[caller] > 0
        child = np.where(is_nested, table.calls.first_child[caller] + picked, caller)
        chance = np.append(
            chance[~is_open], np.repeat(chance[is_open], counts) * table.chance[places]
        )
        which, call = (
            np.append(which[~is_open], np.repeat(which[is_open], counts)),
            np.append(call[~is_open], child),
        )
        action = np.append(
            action[~is_open], np.where(is_nested, table.calls.primitive[child], picked)
        )
    down, right = np.array(list(MOVES.values()))[action].T
    cells, at = _cells(mdp), state[which]
    if len(at):
        axes.quiver(
            *(cells.columns[at], cells.rows[at], right, down),
            color=np.broadcast_to(colour, len(state))[which],
            alpha=np.sqrt(chance),
            angles="xy",
            scale_units="xy",
            scale=1.4,
            units="xy",
            width=0.09,
            pivot="middle",
        )


@canvas.styled
def values(mdp: MDP, V: Any, *, title: str = "", path: Any = None) -> Figure:
    """A heat map of V (S,)."""
    figure, (axes,) = canvas.panels(1, path, height=3.0)
    figure.colorbar(_paint(axes, mdp, V, title), shrink=0.8, label="Value")
    return canvas.finish(figure, path)


@canvas.styled
def policy(
    mdp: MDP, choice: Any, options: Any = None, *, title: str = "", path: Any = None
) -> Figure:
    """The first action of each state's option, from the options' numbers (S,) or from Q (S, O).

    Where values tie, every best option is drawn. Each option but the primitives has a colour.
    """
    _cells(mdp)
    smdp, choice = SMDP(mdp, primitives(mdp) if options is None else options), np.asarray(choice)
    if choice.ndim == 2:
        choice = np.isclose(choice, choice.max(axis=1, keepdims=True), 1e-9, 0) & (choice > -np.inf)
        choice = choice / np.maximum(choice.sum(axis=1, keepdims=True), 1)
    taken = np.flatnonzero(smdp.weights(choice)[: smdp.n_pairs])
    state, option = smdp.starts.rows()[taken], smdp.starts.column[taken]
    extended = np.unique(option[smdp.table.calls.primitive[option] < 0])
    palette = np.array([c for c in canvas.COLOURS if c != "#000000"])
    colours = np.full(len(smdp.options), "#000000")
    colours[extended] = palette[np.arange(len(extended)) % len(palette)]
    listed = extended if len(extended) <= len(palette) else extended[:0]
    figure, (axes,) = canvas.panels(1, path, height=3.5 + 0.15 * len(listed))
    _paint(axes, mdp, np.full(mdp.n_states, np.nan), title)
    _arrows(axes, mdp, smdp.table, state, option, colours[option])
    if len(listed):
        keys, names = [axes.plot([], color=colours[o])[0] for o in listed], names_of(smdp.options)
        figure.legend(keys, [canvas.text(names[o]) for o in listed], loc="outside lower center")
    return canvas.finish(figure, path)


@canvas.styled
def options(mdp: MDP, options: Option | list[Option], *, path: Any = None) -> Figure:
    """A panel for each option: β as colour, π as arrows, which are black where it can start."""
    _cells(mdp)
    listed = option_list(options)
    if len(listed) > MOST_OPTIONS:
        raise ValueError(f"A figure holds {MOST_OPTIONS} options, not {len(listed)}")
    table, side = TabulatedOptions.of(mdp, listed), 1.9 if len(listed) > 1 else 3.2
    figure, all_axes = canvas.panels(len(listed), path, columns=4, width=side, height=side)
    for o, (axes, name) in enumerate(zip(all_axes, names_of(listed), strict=True)):
        own, beta = table.entries.column == o, np.ones(mdp.n_states)
        beta[table.entries.rows()[own]] = table.beta[own]
        image = _paint(axes, mdp, beta, name, cmap="Blues", vmin=0, vmax=1.8)
        starts = table.starts.rows()[table.starts.column == o]
        state = np.union1d(starts, table.entries.rows()[own])
        state = state[~mdp.terminal[state]]
        colour = np.where(np.isin(state, starts), "#000000", canvas.COLOURS[4])
        _arrows(axes, mdp, table, state, np.full(len(state), o), colour)
    figure.colorbar(image, ax=all_axes, shrink=0.6, label="β").ax.set_ylim(0, 1)
    figure.supxlabel("Arrows: π; black in I, orange outside it", fontsize=7)
    return canvas.finish(figure, path)


@canvas.styled
def sweeps(mdp: MDP, runs: Any, *, path: Any = None) -> Figure:
    """The results of `value_iteration`, one or a dict by name, with a row of panels for each."""
    runs = runs if isinstance(runs, Mapping) else {"": runs}
    everything = np.concatenate([np.ravel(run) for run in runs.values()])
    shown, n = everything[everything != 0], max(map(len, runs.values()))
    scale: Any = LogNorm if len(shown) and shown.min() > 0 else Normalize
    norm = scale(*(shown.min(), shown.max()) if len(shown) else (0, 1))
    figure, all_axes = canvas.panels(n * len(runs), path, columns=n, width=1.8, height=1.9)
    for row, (name, run) in enumerate(runs.items()):
        for k, V in enumerate(run):
            title = f"sweep {k}: {np.count_nonzero(V)} cells"
            image = _paint(
                all_axes[row * n + k], mdp, np.where(V == 0, np.nan, V), title, norm=norm
            )
        first = all_axes[row * n]
        place = {"rotation": 90, "ha": "right", "va": "center", "ma": "center"}
        first.text(-0.03, 0.5, canvas.text(name, 26), transform=first.transAxes, **place)
    figure.colorbar(image, ax=all_axes, shrink=0.6, label="Value (white: still 0)")
    return canvas.finish(figure, path)
