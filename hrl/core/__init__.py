"""Worlds, options, views and tables: what every learner and planner is written over."""
