"""Tells a user's mistake, which gets a message, from a fault in code, which gets a traceback."""

import dis
import os
import sys
import traceback
from collections.abc import Callable

from hydra.errors import HydraException
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

import hrl
from hrl.core.code import is_installed

_OF_INPUTS = (OSError, HydraException, OmegaConfBaseException, YAMLError)


def is_a_mistake(error: BaseException) -> bool:
    """Whether a file or a config is at fault, or hrl raised this on purpose."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    if isinstance(error, (*_OF_INPUTS, hrl.CompileError)) or last is None:
        return True
    code, module = last.tb_frame.f_code, last.tb_frame.f_globals.get("__name__", "")
    is_raised = dis.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    # Compiled code has no frame, and its errors come out of the call into it.
    is_checked = module in ("hrl.jit.compiled", "hrl.jit.machine_code")
    return module.startswith("hrl.") and (is_raised or is_checked)


def is_from_a_signal(error: BaseException) -> bool:
    """As when submitit exits to be requeued, or a handler that a run had put off does."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    is_submitits = frames[-1].f_globals.get("__name__", "").startswith("submitit.")
    return is_submitits or any(frame.f_code.co_name == "_deferring" for frame in frames)


def describe(error: BaseException) -> str:
    """The message, and the last line of the user's own that led to it; or else the traceback."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if _is_users(frame.filename)]
    if not own and not is_a_mistake(error):
        return "".join(traceback.format_exception(error)).strip()
    place = "".join(f'\n  at "{f.filename}", line {f.lineno}: {f.line}' for f in own[-1:])
    return f"{type(error).__name__}: {error}{place}"


def _is_users(file: str) -> bool:
    is_system = file.startswith((sys.prefix + "/lib", sys.base_prefix + "/lib", *hrl.__path__))
    return not is_system and not is_installed(file) and os.path.isfile(file)


def guarded(program: str, command: Callable[[], int]) -> int:
    """As in any Hydra application, HYDRA_FULL_ERROR=1 gives a mistake's traceback too."""
    try:
        return command()
    except Exception as error:
        if os.environ.get("HYDRA_FULL_ERROR") == "1" or not is_a_mistake(error):
            raise
        message = str(error.args[0] if type(error) is KeyError else error)
        print(f"{program}: {message.partition('Config search path')[0].strip()}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"{program}: interrupted. The same command will do what is missing.", file=sys.stderr)
        return 130
