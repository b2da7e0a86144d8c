"""What the command's parts share. `hrl --help` imports this, and nothing that learns."""

OWN_COPY = "_as_"
"""Begins the key under which a flat options config repeats itself, so that two can be joined."""

GROUPS = ("env", "options", "agent")
GRID = "hydra_plugins.hrl_grid.Grid"
CONFIGS = "hrl.conf"


class ConfigError(ValueError):
    """A mistake in a config or a command line, whose message says all that there is to say."""
