"""Built-in worlds, and the options that go with them."""

from hrl.core import lazy

__getattr__, __dir__, __all__ = lazy.attach(__name__, __file__)
