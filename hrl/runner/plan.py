"""One job before it runs: what it is called, and a digest of all that it would run."""

import functools
import weakref
from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.agents.agent import Agent
from hrl.agents.task import Task
from hrl.agents.trained import training_of, unprepared
from hrl.core import checks
from hrl.core.code import own_digest
from hrl.core.digests import object_digest
from hrl.core.identity import Identity
from hrl.core.patching import patched
from hrl.results import provenance
from hrl.results.job import Job
from hrl.runner.budget import Budget
from hrl.runner.loop import Loop
from hrl.runner.setup import Setup
from hrl.runner.threads import Pool

_RUNNING = (Setup.__module__, Pool.__module__)
_scenes: weakref.WeakKeyDictionary[Task, tuple[Identity, dict[str, Any]]]
_scenes = weakref.WeakKeyDictionary()


@attrs.define(slots=False, eq=False, kw_only=True)
class JobPlan:
    """The task holds the options of the unprepared agent. Several plans may share it.

    Attributes:
        config: what a study knows it by.
        earlier: the job that it goes on from.
        is_for_a_study: if not, a live environment is spared its trial steps.
    """

    name: str
    config: dict[str, Any] = attrs.Factory(dict)
    task: Task
    agent: Agent
    budget: Budget
    seeds: list[int]
    earlier: Job | None = None
    leave_out: list[str] = attrs.Factory(list)
    is_for_a_study: bool = True

    def __attrs_post_init__(self) -> None:
        if earlier := self.earlier:
            if not earlier.config.get(unit := self.budget.unit):
                raise ValueError(f"'{earlier.name}' did not count {unit}: go on in the same unit")
            for seed in sorted(set(self.seeds) - set(earlier.seeds))[:1]:
                raise ValueError(f"'{earlier.name}' has no seed {seed} to go on from")

    @functools.cached_property
    def setup(self) -> Setup:
        return Setup(self.task, self.agent, self.budget, self.earlier)

    @property
    def sources(self) -> dict[str, Any]:
        """With the config, these digests decide a seed's numbers."""
        return self.record["sources"]

    @functools.cached_property
    def record(self) -> dict[str, Any]:
        """The `sources`, and the code that they cover."""
        scene, sources = _scene(self.task, self.is_for_a_study)
        identity = scene.copy()
        agent = [identity.of(unprepared(self.agent))]
        # Only a user's `prepare` can bring in anything that its settings do not show.
        if identity.has_users_code or training_of(self.agent):
            loop = self._prepared(identity.words)
            agent.append(identity.of((loop.agent, _options(loop.task))))
        sources = {**sources, "agent": provenance.digest(agent)}
        modules = frozenset({*identity.own_modules(), *_RUNNING})
        sources["code"] = {"hrl": own_digest(modules), **identity.libraries()}
        # A live environment that goes on loses what it carried from episode to episode.
        if self.earlier and (self.earlier.sources != sources or self.task.env.traits.is_live):
            sources["start_from"] = provenance.digest(self.earlier.sources)
        return {"sources": sources, "modules": sorted(modules), "definitions": identity.definitions}

    def _prepared(self, words: set[str]) -> Loop:
        """With zeros where `numpy.empty` would leave whatever was in memory."""
        loop = self.setup.first.loop
        if words.isdisjoint({"empty", "empty_like"}):
            return loop
        budget = attrs.evolve(self.budget, evaluate_every=None)
        with patched(np, empty=np.zeros, empty_like=np.zeros_like):
            return Setup(self.task, self.agent, budget).first.loop

    def learned_fields(self) -> set[str]:
        """Those that `leave_out` may name: the loop holds the rest."""
        return set(jit.own_fields(self.setup.loop.agent)) - set(attrs.fields_dict(Agent))


def _scene(task: Task, is_examined: bool) -> tuple[Identity, dict[str, Any]]:
    if task not in _scenes:
        identity = Identity()
        world = identity.of((type(task.env), task.env.examined() if is_examined else task.world))
        _scenes[task] = identity, {"world": world, "options": identity.of(_options(task))}
    return _scenes[task]


def _options(task: Task) -> Any:
    """In an MDP their tables say it all, however they were written."""
    if task.env.traits.model is None:
        return task.option_list
    return object_digest(task.options), task.options.calls.names


def checked_names(leave_out: Any, plans: list[JobPlan]) -> list[str]:
    names = [leave_out] if isinstance(leave_out, str) else list(leave_out or ())
    known = sorted(set().union(*(plan.learned_fields() for plan in plans))) if names else []
    return [checks.one_of("A field in leave_out", name, known) for name in names]


def continued(
    plan: JobPlan, config: dict[str, Any], earlier: Job, changeable: list[str]
) -> dict[str, Any]:
    """The config of the whole run. If nothing changes, it is that of a run that never stopped."""
    past, unit = earlier.config, plan.budget.unit
    changes = {
        key: config[key]
        for key in [*attrs.asdict(plan.budget), *changeable]
        if key != unit and provenance.digest(config[key]) != provenance.digest(past.get(key))
    }
    whole = {**past, **changes, unit: past[unit] + config[unit]}
    if changes:
        whole["start_from"] = provenance.digest(past)
    if "choices" in past and "choices" not in changes:
        whole["choices"] = {k: v for k, v in past["choices"].items() if k not in changes}
    return whole if plan.name == earlier.agent else whole | {"name": plan.name}
