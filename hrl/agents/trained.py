"""A trained agent, and how a new run takes over what it has learned."""

import copy
import weakref
from typing import Any, ClassVar

import attrs
import numpy as np

from hrl import jit
from hrl.agents import revision
from hrl.agents.agent import Agent
from hrl.agents.merging import Merge, is_same
from hrl.agents.task import Task
from hrl.core.digests import object_digest
from hrl.core.identity import Identity
from hrl.core.missing import Missing, missing_in
from hrl.core.protocols import Traits
from hrl.options.calls import NONE
from hrl.options.option import Option, Primitive


@attrs.frozen(eq=False)
class Beginning:
    """What all the seeds of a job began as.

    Attributes:
        given: the agent, unprepared.
        loop: the loop around the prepared one.
        options: the latter's.
        numbering, world, digest: of the world's states and actions, of it, and of the options.
    """

    given: Agent
    loop: Any
    options: list[Option]
    numbering: str
    world: str
    digest: str
    gamma: float
    compiles: ClassVar[bool] = False

    @classmethod
    def of(cls, given: Agent, loop: Any, task: Task) -> Beginning:
        digests = _world_digest(task.env.traits), _options_digest(task)
        return cls(
            given, loop, task.option_list, task.env.traits.numbering, *digests, task.env.gamma
        )


_worlds: weakref.WeakKeyDictionary[Traits, str] = weakref.WeakKeyDictionary()


def _world_digest(traits: Traits) -> str:
    if traits.model:
        return traits.model.digest
    if traits not in _worlds:
        _worlds[traits] = Identity(is_lenient=True).of(traits.given)
    return _worlds[traits]


def _options_digest(task: Task) -> str:
    if task.env.traits.model:
        return object_digest(task.options)
    return Identity(is_lenient=True).of(list(map(_behaviour, task.options.calls.options)))


def _behaviour(option: Option) -> Any:
    return option.name, option.parts, option.view, [child.name for child in option.over]


@attrs.frozen(eq=False)
class Ending:
    """Where one seed stopped. `options` is None if they never changed. `memory` is the world's."""

    loop: Any
    options: list[Option] | None = None
    memory: Any = None


@attrs.frozen(eq=False)
class Training:
    """What a trained agent knows of its past.

    Attributes:
        name: tells it from any other.
        settings: as training left them, so that one that is assigned later stands out.
        shown: for each of the agent's options, which know their labels, the one that it ran.
    """

    beginning: Beginning
    ending: Ending
    name: str
    settings: dict[str, Any] = attrs.field(factory=dict, init=False)
    shown: dict[Option, Option] = attrs.field(factory=dict, init=False)
    compiles: ClassVar[bool] = False

    @property
    def options(self) -> list[Option]:
        """Those that its tables are laid out for."""
        return self.ending.options or self.beginning.options

    def agent(self) -> Agent:
        agent = self.ending.loop.agent
        object.__setattr__(agent, "_training", self)
        self.settings.update(
            (name, getattr(agent, name)) for name in _settings(self.beginning.given)
        )
        if not agent.fixed_options or agent.options is not None:
            task = self.ending.loop.task  # One from a study has none, and its options have labels.
            shown = task.options.listed() if isinstance(task, Task) else self.options
            self.shown.update(zip(shown, self.options, strict=True))
            object.__setattr__(agent, "options", list(shown))
        return agent

    def assigned(self, agent: Agent) -> dict[str, Any]:
        now = {name: getattr(agent, name) for name in self.settings}
        return {name: x for name, x in now.items() if not is_same(self.settings[name], x)}

    def is_in_same_world(self, task: Task) -> bool:
        return self.beginning.world == _world_digest(task.env.traits)


def training_of(agent: Agent) -> Training | None:
    return agent._training


def _settings(given: Agent) -> list[str]:
    declared = attrs.fields_dict(type(given))
    names = (name for name in jit.own_fields(given) if name not in declared or declared[name].init)
    return [name for name in names if name != "options"]


def _with(agent: Agent, fields: dict[str, Any]) -> Agent:
    twin = copy.copy(agent)
    for name, value in (jit.own_fields(agent) | fields).items():
        object.__setattr__(twin, name, value)
    return twin


def unprepared(agent: Agent) -> Agent:
    """An agent as it was given; a trained one with any setting that has been assigned since."""
    if (training := training_of(agent)) is None:
        return agent
    return checked_whole(_with(training.beginning.given, training.assigned(agent)))


def checked_whole(given: Agent) -> Agent:
    for name, value in jit.own_fields(given).items():
        if missing := missing_in(value):
            raise ValueError(
                f"This {type(given).__name__} lacks a part of its setting '{name}':"
                f" {missing.why}. Make the agent as before, and give the results beside it, as in"
                " run(world, agent, start_from=results) or play(world, agent, results)"
            )
    return given


def take_over(task: Task, training: Training, trained: Agent, loop: Any = None) -> dict[str, str]:
    """Give a task's prepared agent what another has learned, and its loop where that stood.

    It returns what could not be carried over, and why.
    """
    beginning, fresh = training.beginning, task.agent
    _check_fit(task, training, trained)
    is_same_task = training.is_in_same_world(task) and beginning.digest == _options_digest(task)
    own = dict(zip(beginning.options, task.option_list, strict=True))
    originals = _originals(fresh, trained, training.options) if jit.is_users(type(fresh)) else {}
    if (options := training.ending.options) is not None:
        for missing in filter(None, (missing_in(o) for o in options if o not in own)):
            raise ValueError(f"An option that this agent made is not whole: {missing.why}")
        places = {option: place for place, option in enumerate(options)}
        numbers = np.array([places.get(option, NONE) for option in beginning.options])
        linked = [own.get(o) or _standing_for(o, originals.get(id(o.source))) for o in options]
        revision.apply(task, linked, numbers)
    merge = Merge(originals)
    if loop is None:
        merge(fresh, _with(beginning.loop.agent, training.assigned(trained)), trained)
    else:
        loop.follow_revision()
        merge(loop, beginning.loop, training.ending.loop)
    if not is_same_task:
        refuse_lost(merge.lost, trained)
    task.make_room()
    if not is_same_task and not fresh.fixed_options:
        # Only in an MDP are the states that it remembers sure to be states of the new world.
        is_stale = task.options.calls.primitive[: task.n_options] == NONE
        is_stale |= task.env.traits.model is None and not training.is_in_same_world(task)
        is_stale |= getattr(beginning, "gamma", task.env.gamma) != task.env.gamma
        revision.apply(task, task.option_list, np.arange(task.n_options), is_stale)
    assigned = training.options if trained.options is None else trained.options
    wanted = [training.shown.get(option, option) for option in assigned]
    if wanted != training.options:
        object.__setattr__(fresh, "options", [own.get(option, option) for option in wanted])
        revision.follow_assignment(task)
    return merge.lost


def _originals(fresh: Agent, trained: Agent, options: list[Option]) -> dict[int, Option]:
    """By the id of a stored option, the same one among a fresh agent's fields and globals.

    A user's code tells options apart by `is` and `in`, which a copy would fail.
    """

    def extended(parts: list[Any]) -> list[Option]:
        return [x for x in parts if isinstance(x, Option) and not isinstance(x, Primitive)]

    def digest(option: Option) -> str:
        return Identity().of(_behaviour(option))

    (identity := Identity()).of(fresh)
    known = {digest(option): option for option in extended(identity.met)}
    if not known:
        return {}
    identity.of(trained)
    stored = extended([*identity.met, *(option.source for option in options)])
    return {id(option): known[d] for option in stored if (d := digest(option)) in known}


def _standing_for(option: Option, source: Option | None) -> Option:
    if source is None or source is option.source:
        return option
    return copy.copy(option).standing_for(source)


def _check_fit(task: Task, training: Training, trained: Agent) -> None:
    name, beginning = type(trained).__name__, training.beginning
    if name != type(task.agent).__name__:
        raise TypeError(f"A {type(task.agent).__name__} cannot go on from what a {name} learned")
    if beginning.numbering != task.env.traits.numbering:
        raise ValueError(
            f"This {name} learned in a world with other states or actions, so its values mean"
            " nothing here. To carry over its options, give results.options(...) to a new agent"
        )
    if list(map(_outline, beginning.options)) != list(map(_outline, task.option_list)):
        raise ValueError(f"This {name} learned about other options: {beginning.options}")
    if (learned := beginning.loop.agent.outline()) != task.agent.outline():
        raise ValueError(f"This {name} learned about {learned}, and needs them in that order")


def _outline(option: Option) -> Any:
    return option.name, list(map(_outline, option.over))


def refuse_lost(lost: dict[str, str], agent: Agent) -> None:
    for path, why in lost.items():
        raise ValueError(f"This {type(agent).__name__} cannot go on without {path}: {why}")


def leave_out(agent: Agent, names: list[str]) -> None:
    for name in names:
        object.__setattr__(agent, name, Missing(f"leave_out named '{name}', so it was not kept"))
