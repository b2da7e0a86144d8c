"""Hierarchical reinforcement learning with options."""

import importlib
from typing import Any

from hrl import arbitration, discovery, envs
from hrl.agents.agent import Agent, prepared
from hrl.agents.intra_option import IntraOptionQLearning
from hrl.agents.learner import Learner
from hrl.agents.maxq.agent import MAXQ
from hrl.agents.maxq.hierarchy import Child, Hierarchy, Subtask
from hrl.agents.mcts import MCTS
from hrl.agents.model_based import ModelBasedLearning
from hrl.agents.model_learning import ModelLearning
from hrl.agents.modular.agent import ModularAgent
from hrl.agents.modular.arbiters import ArbiQ
from hrl.agents.option_critic import OptionCritic
from hrl.agents.replay import ReplayQLearning
from hrl.agents.sarsa import SMDPSarsa
from hrl.agents.smdp_q import QLearning, SMDPQLearning
from hrl.agents.subgoal_learning import SubgoalLearning
from hrl.agents.tally import Tally
from hrl.agents.task import Task
from hrl.core.random import Random
from hrl.core.steps import Step, Transition
from hrl.core.view import View
from hrl.files.graphs import read_graph
from hrl.files.maps import read_map
from hrl.jit import CompileError, uncompiled
from hrl.options.option import Option, primitives
from hrl.planning.models import OptionModel, option_model, value_iteration
from hrl.planning.paths import best_paths
from hrl.planning.problem import NeverEnds
from hrl.planning.solvers import Solution, evaluate, interrupted, solve, unroll
from hrl.planning.subgoals import subgoal_option
from hrl.results.results import Results, load_results
from hrl.runner.learn_options import learn_options
from hrl.runner.play import Episode, play
from hrl.runner.run import run
from hrl.runner.tensorboard import TensorBoard
from hrl.runner.watching import NewRows
from hrl.search.result import SearchResult
from hrl.values.schedules import Constant, Exponential, Linear, Schedule, VisitCount
from hrl.values.table import Table
from hrl.worlds.mdp import MDP
from hrl.worlds.simulator import Module, Simulator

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
    "NewRows",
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
    "TensorBoard",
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
