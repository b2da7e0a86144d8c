"""An episode as an animation that names the active option."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from hrl.core.labels import Cells
from hrl.envs.pacman import PacMan
from hrl.envs.pacman.senses import has_dot
from hrl.results import canvas
from hrl.results.storage import write_atomically


@canvas.styled
def episode(world: Any, played: Any, *, path: Any, seconds_per_step: float = 0.15) -> None:
    """Save what `hrl.play` returned for Pac-Man, or for a grid world, as a GIF."""
    cells = world.maze.cells if isinstance(world, PacMan) else getattr(world, "labels", None)
    if not isinstance(cells, Cells):
        raise TypeError(f"An animation needs Pac-Man or a grid world, not {world!r}")
    height, width = len(cells.numbers), len(cells.numbers.T)
    inches = min(0.36, 7 / max(height, width))
    figure = Figure((max(width * inches, 3.4), height * inches + 0.5), dpi=90)
    screen = FigureCanvasAgg(figure)
    axes = figure.add_axes((0, 0, 1, 1 - 0.5 / figure.get_figheight()))
    axes.imshow(cells.numbers < 0, cmap="Greys", vmin=0, vmax=1.3, interpolation="nearest")
    axes.set_axis_off()
    pieces = axes.scatter([], [], edgecolors="black", linewidths=0.4)
    title = figure.text(0.5, 0.985, "", ha="center", va="top", fontsize=10)
    frames, scores = [], np.cumsum([0, *played.rewards])
    for t, state in enumerate(played.states):
        where, size, colour = zip(*_pieces(world, state), strict=True)
        pieces.set(offsets=np.transpose([cells.columns[list(where)], cells.rows[list(where)]]))
        pieces.set(sizes=(72 * inches * np.array(size)) ** 2, facecolors=colour)
        doing = canvas.text(played.options[t]) if t < len(played.options) else "the end"
        title.set_text(f"{doing}\nstep {t}, score {scores[t]:g}")
        screen.draw()
        frames.append(Image.fromarray(np.array(screen.buffer_rgba())).quantize(64))
    waits = [1000 * seconds_per_step] * (len(frames) - 1) + [1500]
    frames[0].save(
        gif := io.BytesIO(), "GIF", save_all=True, append_images=frames[1:], duration=waits, loop=0
    )
    write_atomically(Path(path), gif.getvalue())


def _pieces(world: Any, state: Any) -> list[tuple[int, float, str]]:
    """Each piece's cell, its size in cells, and its colour."""
    if not isinstance(world, PacMan):
        goals = [(int(s), 0.5, canvas.COLOURS[2]) for s in np.flatnonzero(world.terminal)]
        return [*goals, (world.index(state), 0.8, "#F0E442")]
    cells = [cell for cell in range(len(world.maze.cells)) if has_dot(state.dots, cell)]
    dots = [(cell, 0.45 if world.maze.is_big[cell] else 0.15, "#999999") for cell in cells]
    colours = [canvas.COLOURS[5 if timer else 1] for timer in state.edible]
    ghosts = [(ghost, 0.7, colour) for ghost, colour in zip(state.ghosts, colours, strict=True)]
    return [*dots, (state.cell, 0.85, "#F0E442"), *ghosts]
