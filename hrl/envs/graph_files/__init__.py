"""Graphs from users' files: reward matrices and edge lists."""

from hrl.envs.graph_files.reader import read_graph

__all__ = ["read_graph"]
