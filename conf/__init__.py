"""The built-in Hydra configs, installed as `hrl.conf`."""
