"""Rival versions of the timed tasks. Each script prints its steps per CPU second last."""
