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
from hrl.learning.model_based import ModelBasedLearning
from hrl.learning.smdp_q import QLearning, SMDPQLearning
from hrl.learning.task import Task
from hrl.planning.models import OptionModel, option_model, value_iteration
from hrl.planning.paths import best_paths
from hrl.planning.problem import NeverEnds
from hrl.planning.solvers import Solution, evaluate, interrupted, solve, unroll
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
    "ModelBasedLearning",
    "NeverEnds",
    "Option",
    "OptionModel",
    "QLearning",
    "Results",
    "SMDPQLearning",
    "Schedule",
    "Solution",
    "Step",
    "Table",
    "Task",
    "Transition",
    "VisitCount",
    "best_paths",
    "envs",
    "evaluate",
    "interrupted",
    "load_results",
    "option_model",
    "prepared",
    "primitives",
    "run",
    "solve",
    "subgoal_option",
    "uncompiled",
    "unroll",
    "value_iteration",
]


def __getattr__(name: str) -> Any:
    """These modules import matplotlib or Gymnasium, which a plain run does without."""
    if name in ("draw",):
        return importlib.import_module(f"hrl.{name}")
    raise AttributeError(f"module 'hrl' has no attribute '{name}'")
