"""Tidy tables, statistics and storage."""
