"""MAXQ's task graph, as a user describes it."""

from typing import Any, ClassVar

import attrs

from hrl import jit
from hrl.core import checks


@attrs.frozen(eq=False, repr=False)
class Child:
    """An edge of the graph.

    Attributes:
        task: a `Subtask`, or an action. For one that depends on the state, as Navigate(source)
            does, a list of those; or, in an MDP, a function from the label to one.
        view: what its completion value depends on, as a `View` or a function of the label. By
            default that is the parent's view.
        final: whether the parent always ends with it, so that no completion value is stored.
        pick: with a list, a function from the label to a place in it.
    """

    task: Any
    view: Any = None
    final: bool = False
    pick: Any = None

    def __attrs_post_init__(self) -> None:
        if isinstance(self.task, list) != callable(self.pick):
            raise TypeError("A Child takes a list of tasks together with pick=, a function")


@attrs.frozen(eq=False)
class Subtask:
    """A node of the graph. Its functions take a state's label.

    Attributes:
        children: each a `Child`, a `Subtask` or an action.
        done: where it has ended; by default only with the episode.
        view: what its completion values depend on; by default the whole state.
        pseudo_reward: added, for its own choices alone, in the state where it ends.
        cooling: multiplies the softmax temperature each time that it ends without a penalty.
            Subtasks of one name share their temperature.
    """

    name: str
    children: Any = checks.converted(
        lambda each: tuple(c if isinstance(c, Child) else Child(c) for c in each), repr=False
    )
    done: Any = attrs.field(default=None, repr=False)
    view: Any = attrs.field(default=None, repr=False)
    pseudo_reward: Any = attrs.field(default=None, repr=False)
    cooling: float = checks.setting(1.0, checks.number, 0, 1, above=True)
    compiles: ClassVar[bool] = False


@attrs.frozen(eq=False)
class Hierarchy:
    """A root, and for some actions the function of the label on which their reward depends."""

    root: Subtask = attrs.field(validator=attrs.validators.instance_of(Subtask))
    action_views: dict[Any, Any] = attrs.field(factory=dict, repr=False)
    compiles: ClassVar[bool] = False

    @classmethod
    def of(cls, given: Any) -> Hierarchy:
        return given if isinstance(given, Hierarchy) else cls(given)

    def outline(self) -> list[tuple[str, list[Any]]]:
        """Each subtask's name, with those of its children in order."""

        def below(subtask: Any) -> list[Any]:
            tasks = [child.task for child in subtask.children] if type(subtask) is Subtask else []
            listed = (task if isinstance(task, list) else [task] for task in tasks)
            return [task for tasks in listed for task in tasks if not callable(task)]

        subtasks = (x for x in jit.parts_of(self.root, below) if isinstance(x, Subtask))
        return [
            (s.name, [x.name if isinstance(x, Subtask) else x for x in below(s)]) for s in subtasks
        ]
