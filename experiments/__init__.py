"""One script for each paper: run, draw, and check its claims. Run one with `python -m`."""
