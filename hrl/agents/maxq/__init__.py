"""MAXQ: its task graph, and the learner."""
