"""Hierarchical reinforcement learning with options."""

import importlib
from typing import Any

from hrl import envs
from hrl.analysis.results import Results, load_results
from hrl.core.execution import Transition
from hrl.core.mdp import MDP
from hrl.core.option import Option, primitives
from hrl.core.schedules import Constant, Exponential, Linear, Schedule, VisitCount
from hrl.core.subgoals import subgoal_option
from hrl.core.table import Table
from hrl.jit import CompileError, uncompiled
from hrl.learning.agent import Agent, Learner, Step, prepared
from hrl.learning.smdp_q import QLearning, SMDPQLearning
from hrl.learning.task import Task
from hrl.planning.paths import best_paths
from hrl.runner import run

__all__ = [
    "MDP",
    "Agent",
    "Any",
    "CompileError",
    "Constant",
    "Exponential",
    "Learner",
    "Linear",
    "Option",
    "QLearning",
    "Results",
    "SMDPQLearning",
    "Schedule",
    "Step",
    "Table",
    "Task",
    "Transition",
    "VisitCount",
    "best_paths",
    "envs",
    "load_results",
    "prepared",
    "primitives",
    "run",
    "subgoal_option",
    "uncompiled",
]


def __getattr__(name: str) -> Any:
    """These modules import matplotlib or Gymnasium, which a plain run does without."""
    if name in ("draw",):
        return importlib.import_module(f"hrl.{name}")
    raise AttributeError(f"module 'hrl' has no attribute '{name}'")
