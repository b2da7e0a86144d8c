"""The files that NetworkX writes, which it also reads."""

import ast
import contextlib
import io
import re
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

lazy import networkx as nx

from hrl.files.graphs.cells import names
from hrl.worlds import sources
from hrl.worlds.outcomes import Listing

_READERS = {".graphml": "read_graphml", ".gexf": "read_gexf", ".gml": "read_gml"}
_EDGE_WITH_DATA = re.compile(r"(\s*#.*\n)*\s*[^#{}\n]+\s\{(\}|['\"].*\})[ \t]*(\n|$)")


def read(path: Any, text: str) -> Listing | None:
    """None if it is not such a file."""
    reader = _READERS.get(Path(path).suffix.lower())
    if not reader and not _EDGE_WITH_DATA.match(text):
        return None
    try:
        graph = getattr(nx, reader)(io.BytesIO(text.encode())) if reader else _edge_list(text)
        _check_rewards(graph)
        return sources.network(nx.relabel_nodes(graph, _labels(list(graph))))
    except (nx.NetworkXError, ParseError, ValueError, TypeError, KeyError) as error:
        raise ValueError(f"{path}: {error}") from None


def _check_rewards(graph: Any) -> None:
    """Edges with no numbers pay 0, but a number under another name may be meant as the reward."""
    every = [graph.graph.get("edge_default", {}), *(data for *_, data in graph.edges(data=True))]
    numbers = {
        str(key).lower() for data in every for key, x in data.items() if type(x) in (int, float)
    }
    others = sorted(numbers - {"action", "probability", "prob", "p", "id", "networkx_key"})
    if others and numbers.isdisjoint(["reward", "weight"]):
        raise ValueError(f"its edges have {', '.join(others)}, but no reward or weight")


def _edge_list(text: str) -> Any:
    """Lines such as `a b {'weight': 2}`."""
    # NetworkX cannot read back the NumPy numbers and the tuples that it writes.
    text = re.sub(r"np\.\w+\(([^()]*)\)", r"\1", text)
    text = re.sub(r"\([^()\n]*\)(?=[^{}\n]*\{)", lambda found: found[0].replace(" ", ""), text)
    lines = ["" if re.match(r"\s*# ", line) else line for line in text.split("\n")]
    for number, line in enumerate(lines, 1):
        if line.strip() and (len(line.partition("{")[0].split()) != 2 or line.lstrip()[0] == "#"):
            raise ValueError(f"line {number} is not two names, without blanks or #, and their data")
    return nx.parse_edgelist(lines, comments=None, create_using=nx.MultiDiGraph)


def _labels(nodes: list[Any]) -> dict[Any, Any]:
    """These formats hold names as text. Whole numbers and tuples become themselves again."""
    if all(isinstance(node, str) and node.startswith("(") for node in nodes):
        with contextlib.suppress(ValueError, SyntaxError):
            return {node: ast.literal_eval(node) for node in nodes}
    places, labels = names(list(map(str, nodes)))
    if len(labels) < len(nodes):
        return {}
    return {node: labels[place] for node, place in zip(nodes, places, strict=True)}
