"""Hierarchical reinforcement learning with options."""

lazy from hrl import arbitration, discovery, draw, envs, gym, testing  # noqa: F401
lazy from hrl.agents.agent import Agent, prepared
lazy from hrl.agents.intra_option import IntraOptionQLearning
lazy from hrl.agents.learner import Learner
lazy from hrl.agents.maxq.agent import MAXQ
lazy from hrl.agents.maxq.hierarchy import Child, Hierarchy, Subtask
lazy from hrl.agents.mcts import MCTS
lazy from hrl.agents.model_based import ModelBasedLearning
lazy from hrl.agents.model_learning import ModelLearning
lazy from hrl.agents.modular.agent import ModularAgent
lazy from hrl.agents.modular.arbiters import ArbiQ
lazy from hrl.agents.option_critic import OptionCritic
lazy from hrl.agents.replay import ReplayQLearning
lazy from hrl.agents.sarsa import SMDPSarsa
lazy from hrl.agents.smdp_q import QLearning, SMDPQLearning
lazy from hrl.agents.subgoal_learning import SubgoalLearning
lazy from hrl.agents.tally import Tally
lazy from hrl.agents.task import Task
lazy from hrl.core.random import Random
lazy from hrl.core.steps import Step, Transition
lazy from hrl.core.view import View
lazy from hrl.files.graphs import read_graph
lazy from hrl.files.maps import read_map
lazy from hrl.jit import CompileError, uncompiled
lazy from hrl.options.option import Option, primitives
lazy from hrl.planning.models import OptionModel, option_model, value_iteration
lazy from hrl.planning.paths import best_paths
lazy from hrl.planning.problem import NeverEnds
lazy from hrl.planning.solvers import Solution, evaluate, interrupted, solve, unroll
lazy from hrl.planning.subgoals import subgoal_option
lazy from hrl.results.results import Results, load_results
lazy from hrl.runner.learn_options import learn_options
lazy from hrl.runner.play import Episode, play
lazy from hrl.runner.run import run
lazy from hrl.runner.tensorboard import TensorBoard
lazy from hrl.runner.watching import NewRows
lazy from hrl.search.result import SearchResult
lazy from hrl.values.schedules import Constant, Exponential, Linear, Schedule, VisitCount
lazy from hrl.values.table import Table
lazy from hrl.worlds.mdp import MDP
lazy from hrl.worlds.simulator import Module, Simulator

# Without draw, gym and testing, so that `import *` waits for neither matplotlib nor Gymnasium.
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
