"""All that knows Gymnasium: its environments as worlds, and hrl's worlds and options as its own."""

from hrl.core import lazy

__getattr__, __dir__, __all__ = lazy.attach(__name__, __file__)
