"""Exact answers: options' models, unrolling, and the solvers."""
