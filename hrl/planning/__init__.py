"""Exact answers, and search."""
