"""Turns a user's mistake, or Ctrl-C, into a message and an exit status."""

import os
import sys
from collections.abc import Callable

from hydra.errors import HydraException
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

_EXPECTED = (
    ValueError,
    TypeError,
    KeyError,
    OSError,
    HydraException,
    OmegaConfBaseException,
    YAMLError,
)


def guarded(program: str, command: Callable[[], int]) -> int:
    """As in any Hydra application, HYDRA_FULL_ERROR=1 gives the traceback instead."""
    try:
        return command()
    except _EXPECTED as error:
        if os.environ.get("HYDRA_FULL_ERROR") == "1":
            raise
        message = str(error.args[0] if type(error) is KeyError else error)
        print(f"{program}: {message.partition('Config search path')[0].strip()}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"{program}: interrupted. The same command will do what is missing.", file=sys.stderr)
        return 130
