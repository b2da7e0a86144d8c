"""The base classes, and a file for each algorithm."""
