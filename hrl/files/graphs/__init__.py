"""Graphs from users' files: reward matrices and edge lists."""

from hrl.files.graphs.reader import read_graph

__all__ = ["read_graph"]
