"""What all figures share: size, colours, plain text, and saving."""

import io
import math
import textwrap
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
lazy from matplotlib import pyplot

from hrl.results.storage import write_atomically

COLUMN = 3.4
"""The width of a paper's column, in inches."""

# Okabe and Ito's palette, which the common kinds of colour blindness keep distinct.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"]
DASHES = ["-", "--", "-.", (0, (1, 1))]
STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8,
    "legend.fontsize": 7,
    "legend.title_fontsize": 7,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.1,
    "text.usetex": False,
}


def styled(function: Any) -> Any:
    return mpl.rc_context(STYLE)(function)


def text(words: Any, width: int = 52) -> str:
    """A user's words, wrapped, in a form that matplotlib will not read as mathematics."""
    return textwrap.fill(str(words), width, break_on_hyphens=False).replace("$", r"\$")


def panels(
    count: int, path: Any, *, columns: int = 2, width: float = COLUMN, height: float = 2.6
) -> tuple[Figure, list[Any]]:
    """A figure with that many axes. If it will not be saved, pyplot holds it, to be shown."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    settings: Any = {"figsize": (width * columns, height * rows), "layout": "constrained"}
    figure = pyplot.figure(**settings) if path is None else Figure(**settings)
    return figure, [figure.add_subplot(rows, columns, i + 1) for i in range(count)]


def finish(figure: Figure, path: Any) -> Figure:
    """Save to a path, or to each of a list of paths, in the format of its suffix."""
    for each in map(Path, [] if path is None else path if isinstance(path, list) else [path]):
        # Type 42 fonts are the ones that publishers accept.
        with mpl.rc_context({"pdf.fonttype": 42}):
            figure.savefig(image := io.BytesIO(), format=each.suffix[1:] or "png", dpi=200)
        write_atomically(each, image.getvalue())
        figure.set_layout_engine("none")
    return figure
