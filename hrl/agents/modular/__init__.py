"""Modules under arbitration."""
