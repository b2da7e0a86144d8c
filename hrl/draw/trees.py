"""A search tree's most visited part."""

from typing import Any

from matplotlib.figure import Figure

from hrl.core import checks
from hrl.results import canvas
from hrl.search.result import SearchResult


@canvas.styled
def tree(result: SearchResult, *, levels: int = 2, branches: int = 3, path: Any = None) -> Figure:
    """Left to right: decisions as circles, options as squares, and lines as thick as their visits.

    It shows that many `levels` of decisions, and the `branches` most visited options of each, or
    all at the root, with their two commonest outcomes.
    """
    nodes, edges = result.nodes, result.edges
    marks: list[tuple[float, float, str, str]] = []
    lines: list[tuple[float, float, float, int]] = []
    rows = iter(range(10**9))

    def place(x: float, marker: str, text: str, children: list[tuple[float, int]]) -> float:
        y = sum(y for y, _ in children) / len(children) if children else next(rows)
        marks.append((x, y, marker, text))
        lines.extend((x, y, child, visits) for child, visits in children)
        return y

    def decision(node: int, level: int) -> float:
        own = edges[(edges.node == node) & (edges.visits > 0)] if level < levels else edges[:0]
        shown = own.nlargest(branches if node else 16, "visits")
        children = [(option(edge, level), edges.visits[edge]) for edge in shown.index]
        where = "end" if nodes.ended[node] else nodes.state[node] if "state" in nodes else ""
        return place(2 * level, "o", f"{where} V={nodes.value[node]:.3g}", children)

    def option(edge: int, level: int) -> float:
        shown = nodes[nodes.edge == edge].nlargest(2 if level + 1 < levels else 0, "visits")
        children = [(decision(node, level + 1), nodes.visits[node]) for node in shown.index]
        name = result.option_names[edges.option[edge]]
        text = f"{name}: Q={edges.q[edge]:.3g}, n={edges.visits[edge]}"
        return place(2 * level + 1, "s", text, children)

    levels, branches = checks.whole("levels", levels), checks.whole("branches", branches)
    decision(0, 0)
    figure, (axes,) = canvas.panels(1, path, width=4.2 * levels, height=0.8 + 0.19 * next(rows))
    for x, y, child, visits in lines:
        thickness = 0.4 + 4 * visits / result.simulations
        axes.plot([x, x + 1], [y, child], color=canvas.COLOURS[5], lw=thickness, zorder=1)
    for x, y, marker, text in marks:
        axes.plot(x, y, marker, color=canvas.COLOURS[marker == "s"], markersize=4)
        box = {"facecolor": "white", "edgecolor": "none", "pad": 0.5, "alpha": 0.8}
        axes.text(x + 0.05, y, canvas.text(text, 80), va="center", fontsize=6, bbox=box)
    axes.set(xlim=(-0.1, 2 * levels), title=f"{result.simulations:,} simulations")
    axes.invert_yaxis()
    axes.set_axis_off()
    return canvas.finish(figure, path)
