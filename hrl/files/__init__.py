"""Readers of maps and graphs."""
