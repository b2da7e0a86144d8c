"""Runs agents over seeds: budgets, threads, checkpoints and progress."""

from hrl.runner.run import run

__all__ = ["run"]
