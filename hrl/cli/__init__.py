"""The `hrl` and `hrl-report` commands: the only code that knows Hydra."""
