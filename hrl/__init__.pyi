from . import (
    arbitration as arbitration,
    discovery as discovery,
    draw as draw,
    envs as envs,
    gym as gym,
    testing as testing,
)
from .agents.agent import Agent as Agent, prepared as prepared
from .agents.intra_option import IntraOptionQLearning as IntraOptionQLearning
from .agents.learner import Learner as Learner
from .agents.maxq.agent import MAXQ as MAXQ
from .agents.maxq.hierarchy import Child as Child, Hierarchy as Hierarchy, Subtask as Subtask
from .agents.mcts import MCTS as MCTS
from .agents.model_based import ModelBasedLearning as ModelBasedLearning
from .agents.model_learning import ModelLearning as ModelLearning
from .agents.modular.agent import ModularAgent as ModularAgent
from .agents.modular.arbiters import ArbiQ as ArbiQ
from .agents.option_critic import OptionCritic as OptionCritic
from .agents.replay import ReplayQLearning as ReplayQLearning
from .agents.sarsa import SMDPSarsa as SMDPSarsa
from .agents.smdp_q import QLearning as QLearning, SMDPQLearning as SMDPQLearning
from .agents.subgoal_learning import SubgoalLearning as SubgoalLearning
from .agents.tally import Tally as Tally
from .agents.task import Task as Task
from .core.random import Random as Random
from .core.steps import Step as Step, Transition as Transition
from .core.view import View as View
from .files.graphs import read_graph as read_graph
from .files.maps import read_map as read_map
from .jit import CompileError as CompileError, uncompiled as uncompiled
from .options.option import Option as Option, primitives as primitives
from .planning.models import (
    OptionModel as OptionModel,
    option_model as option_model,
    value_iteration as value_iteration,
)
from .planning.paths import best_paths as best_paths
from .planning.problem import NeverEnds as NeverEnds
from .planning.solvers import (
    Solution as Solution,
    evaluate as evaluate,
    interrupted as interrupted,
    solve as solve,
    unroll as unroll,
)
from .planning.subgoals import subgoal_option as subgoal_option
from .results.results import Results as Results, load_results as load_results
from .runner.learn_options import learn_options as learn_options
from .runner.play import Episode as Episode, play as play
from .runner.run import run as run
from .runner.tensorboard import TensorBoard as TensorBoard
from .runner.watching import NewRows as NewRows
from .search.result import SearchResult as SearchResult
from .values.schedules import (
    Constant as Constant,
    Exponential as Exponential,
    Linear as Linear,
    Schedule as Schedule,
    VisitCount as VisitCount,
)
from .values.table import Table as Table
from .worlds.mdp import MDP as MDP
from .worlds.simulator import Module as Module, Simulator as Simulator
