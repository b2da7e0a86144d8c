"""Option discovery. Each method is a function from an MDP to ordinary options, fixed by a seed."""

from hrl.core import lazy

__getattr__, __dir__, __all__ = lazy.attach(__name__, __file__)
