"""Runs agents over seeds: the loop, budgets, threads, checkpoints and progress."""
