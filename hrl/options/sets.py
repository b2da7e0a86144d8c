"""Picks the set of options that suits a world."""

from hrl.core.protocols import World
from hrl.options.option import Option, primitives
from hrl.options.scripted import ScriptedOptions
from hrl.options.tabulated import TabulatedOptions


def option_set(world: World, options: list[Option] | None) -> TabulatedOptions | ScriptedOptions:
    """By default, of the world's primitives."""
    options, mdp = options or primitives(world.traits), world.traits.model
    return TabulatedOptions.of(mdp, options) if mdp else ScriptedOptions.of(world, options)
