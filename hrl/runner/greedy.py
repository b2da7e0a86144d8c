"""An agent's greedy policy, as an agent that learns nothing."""

import attrs

from hrl.agents.agent import Agent
from hrl.agents.tally import NoTally
from hrl.agents.task import Task
from hrl.core.random import argmax, best_score
from hrl.core.steps import Clock, State


@attrs.define(kw_only=True)
class Greedy(Agent):
    source: Agent

    @classmethod
    def of(cls, source: Agent, task: Task) -> Greedy:
        """It has its own clock, but shares the source's stream, which a caller may put back."""
        greedy = cls(source=source)
        greedy.rng, greedy.clock, greedy.tally = source.rng, Clock(), NoTally()
        greedy.execute(task.options)
        return greedy

    def choose(self, state: State) -> int:
        options, scores = self.source.preferences(state)
        if len(options) != len(scores) or len(scores) == 0:
            raise IndexError("preferences must give a score for each option that can start")
        best_score(scores)
        return options[argmax(scores, self.rng)]

    def interrupts(self, state: State, option: int) -> bool:
        return self.source.interrupts(state, option)


def has_greedy_policy(agent: Agent) -> bool:
    return type(agent).preferences is not Agent.preferences
