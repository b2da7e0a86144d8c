"""Hierarchical reinforcement learning with options."""

import importlib
from typing import Any

from hrl import arbitration, discovery, envs
from hrl.analysis.results import Results, load_results
from hrl.core.execution import Transition
from hrl.core.mdp import MDP
from hrl.core.option import Option, primitives
from hrl.core.random import Random
from hrl.core.schedules import Constant, Exponential, Linear, Schedule, VisitCount
from hrl.core.simulator import Module, Simulator
from hrl.core.subgoals import subgoal_option
from hrl.core.table import Table
from hrl.core.view import View
from hrl.envs.graph_files import read_graph
from hrl.envs.maps import read_map
from hrl.jit import CompileError, uncompiled
from hrl.learning.agent import Agent, Learner, Step, prepared
from hrl.learning.arbiters import ArbiQ
from hrl.learning.intra_option import IntraOptionQLearning
from hrl.learning.maxq import MAXQ
from hrl.learning.mcts import MCTS
from hrl.learning.model_based import ModelBasedLearning
from hrl.learning.model_learning import ModelLearning
from hrl.learning.modular import ModularAgent
from hrl.learning.option_critic import OptionCritic
from hrl.learning.replay import ReplayQLearning
from hrl.learning.sarsa import SMDPSarsa
from hrl.learning.smdp_q import QLearning, SMDPQLearning
from hrl.learning.subgoal_learning import SubgoalLearning
from hrl.learning.tally import Tally
from hrl.learning.task import Task
from hrl.learning.task_graph import Child, Hierarchy, Subtask
from hrl.planning.models import OptionModel, option_model, value_iteration
from hrl.planning.paths import best_paths
from hrl.planning.problem import NeverEnds
from hrl.planning.search_result import SearchResult
from hrl.planning.solvers import Solution, evaluate, interrupted, solve, unroll
from hrl.runner import run
from hrl.runner.options import learn_options
from hrl.runner.play import Episode, play

__all__ = [
    "MAXQ",
    "MCTS",
    "MDP",
    "Agent",
    "ArbiQ",
    "Child",
    "CompileError",
    "Constant",
    "Episode",
    "Exponential",
    "Hierarchy",
    "IntraOptionQLearning",
    "Learner",
    "Linear",
    "ModelBasedLearning",
    "ModelLearning",
    "ModularAgent",
    "Module",
    "NeverEnds",
    "Option",
    "OptionCritic",
    "OptionModel",
    "QLearning",
    "Random",
    "ReplayQLearning",
    "Results",
    "SMDPQLearning",
    "SMDPSarsa",
    "Schedule",
    "SearchResult",
    "Simulator",
    "Solution",
    "Step",
    "SubgoalLearning",
    "Subtask",
    "Table",
    "Tally",
    "Task",
    "Transition",
    "View",
    "VisitCount",
    "arbitration",
    "best_paths",
    "discovery",
    "envs",
    "evaluate",
    "interrupted",
    "learn_options",
    "load_results",
    "option_model",
    "play",
    "prepared",
    "primitives",
    "read_graph",
    "read_map",
    "run",
    "solve",
    "subgoal_option",
    "uncompiled",
    "unroll",
    "value_iteration",
]


def __getattr__(name: str) -> Any:
    """These modules import matplotlib or Gymnasium, which a plain run does without."""
    if name in ("draw", "gym", "testing"):
        return importlib.import_module(f"hrl.{name}")
    raise AttributeError(f"module 'hrl' has no attribute '{name}'")
