"""A study's figures, tables and methods, ready for a paper."""

from hrl.report.writer import write_report

__all__ = ["write_report"]
