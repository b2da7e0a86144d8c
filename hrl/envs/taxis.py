"""Dietterich's (2000) Taxi, plain and fickle, and his task graph for it."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from hrl.agents.maxq.hierarchy import Child, Hierarchy, Subtask
from hrl.core.view import View
from hrl.worlds.mdp import MDP

DEPOTS = ((0, 0), (0, 4), (4, 0), (4, 3))
ABOARD = 4
_MOVES = {"north": (-1, 0), "south": (1, 0), "east": (0, 1), "west": (0, -1)}
_WALLS_EAST_OF = {(0, 1), (1, 1), (3, 0), (4, 0), (3, 2), (4, 2)}


class Ride(NamedTuple):
    """`undecided`: a fickle passenger is aboard, and the taxi has not yet left the source."""

    cell: tuple[int, int]
    passenger: int
    destination: int
    undecided: bool = False


def _moved(cell: tuple[int, int], down: int, right: int) -> tuple[int, int]:
    after = cell[0] + down, cell[1] + right
    is_walled = right and min(cell, after) in _WALLS_EAST_OF
    return after if 0 <= min(after) <= max(after) <= 4 and not is_walled else cell


def _drive(ride: Ride, down: int, right: int, fickle: bool) -> Iterator[tuple[float, Ride]]:
    ways = (
        [(0.8, down, right), (0.1, right, down), (0.1, -right, -down)]
        if fickle
        else [(1.0, down, right)]
    )
    for chance, *move in ways:
        after = ride._replace(cell=_moved(ride.cell, *move))
        if not ride.undecided or after.cell == ride.cell:
            yield chance, after
            continue
        for destination in range(4):
            share = 0.7 if destination == ride.destination else 0.1
            yield chance * share, after._replace(destination=destination, undecided=False)


def taxi(*, fickle: bool = False, gamma: float = 1.0) -> MDP:
    """Each action costs 1, delivery pays a further 20, and a wrong pick-up or put-down costs 10.

    Unlike in Gymnasium's Taxi, source and destination may be one. If `fickle`, moves slip to each
    side with 0.1, and after the first carried square the destination changes with 0.3.
    """

    def outcomes(ride: Ride, action: str) -> Iterator[tuple[float, Ride, float, bool]]:
        if action in _MOVES:
            yield from ((p, after, -1, False) for p, after in _drive(ride, *_MOVES[action], fickle))
        elif action == "pickup" and _can_pick_up(ride):
            yield 1, ride._replace(passenger=ABOARD, undecided=fickle), -1, False
        elif action == "putdown" and _can_put_down(ride):
            yield 1, ride, 19, True
        else:
            yield 1, ride, -10, False

    cells = itertools.product(range(5), repeat=2)
    start = {
        Ride((r, c), p, d): 1 / 400 for (r, c), p, d in itertools.product(cells, range(4), range(4))
    }
    return MDP.from_function(
        outcomes, start=start, actions=[*_MOVES, "pickup", "putdown"], gamma=gamma
    )


def _can_pick_up(ride: Ride) -> bool:
    return ride.passenger != ABOARD and ride.cell == DEPOTS[ride.passenger]


def _can_put_down(ride: Ride) -> bool:
    return ride.passenger == ABOARD and ride.cell == DEPOTS[ride.destination]


def _square(ride: Ride) -> int:
    return 5 * ride.cell[0] + ride.cell[1]


def taxi_view(ride: Ride) -> Any:
    """The 500 states that the paper's agents see, which hide whether the passenger is undecided."""
    return ride[:3]


def taxi_hierarchy(*, abstraction: bool = True) -> Hierarchy:
    """The paper's task graph for `MAXQ`, with its cooling rates."""

    def seeing(view: Any) -> Any:
        return view if abstraction else None

    root, get, put = (0.9074, 0.9526, 0.9526) if abstraction else (0.9996, 0.9939, 0.9996)
    navigate = [
        Subtask(
            "Navigate",
            _MOVES,
            lambda r, to=depot: r.cell == to,
            seeing(View(_square, 25)),
            cooling=0.9879,
        )
        for depot in DEPOTS
    ]
    source, destination = View(lambda r: r.passenger, 4), View(lambda r: r.destination, 4)
    to_source = Child(navigate, seeing(source), pick=source.function)
    pickup = Child("pickup", seeing(View(lambda r: 4 * _square(r) + r.passenger, 100)))
    to_destination = Child(navigate, seeing(destination), pick=destination.function)
    putdown = Child("putdown", seeing(View(lambda r: 4 * _square(r) + r.destination, 100)))
    fetch = Subtask("Get", [to_source, pickup], lambda r: r.passenger == ABOARD, cooling=get)
    deliver = Subtask(
        "Put", [to_destination, putdown], lambda r: r.passenger != ABOARD, cooling=put
    )
    children = [
        Child(fetch, seeing(View(lambda r: 4 * r.passenger + r.destination, 16))),
        Child(deliver, final=abstraction),
    ]
    views = dict.fromkeys(_MOVES, View(lambda _: 0, 1))
    views |= {"pickup": View(_can_pick_up, 2), "putdown": View(_can_put_down, 2)}
    return Hierarchy(Subtask("Root", children, cooling=root), seeing(views) or {})
