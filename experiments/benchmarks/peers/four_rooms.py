"""The timed task, as plain tables: slippery four rooms, goal (7, 9), 4 actions and 8 options."""

import numpy as np

GAMMA, ALPHA, EPSILON = 0.9, 0.125, 0.1
LAYOUT = """\
#############
#.....#.....#
#.....#.....#
#...........#
#.....#.....#
#.....#.....#
##.####.....#
#.....###.###
#.....#.....#
#.....#.....#
#...........#
#.....#.....#
#############"""
MOVES = [(-1, 0), (1, 0), (0, -1), (0, 1)]

CELLS = [(r, c) for r, row in enumerate(LAYOUT.split()) for c, x in enumerate(row) if x == "."]
INDEX = {cell: s for s, cell in enumerate(CELLS)}
START, GOAL = INDEX[1, 1], INDEX[7, 9]
HALLWAYS = {INDEX[cell] for cell in [(3, 6), (6, 2), (7, 9), (10, 6)]}
NEIGHBOURS = np.array(
    [[INDEX.get((r + dr, c + dc), INDEX[r, c]) for dr, dc in MOVES] for r, c in CELLS], np.int32
)
# NEXT[s, a] holds nine equally likely successors: six intended, one for each slip.
NEXT = np.ascontiguousarray(
    NEIGHBOURS[:, [[a] * 6 + [b for b in range(4) if b != a] for a in range(4)]]
)


def option_tables() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return can_start, action and continues, each (states, 12), the primitives first."""
    everywhere = np.ones(len(CELLS), bool)
    columns = [(everywhere, np.full(len(CELLS), a), ~everywhere) for a in range(4)]
    for corner in [(1, 1), (1, 7), (7, 1), (8, 7)]:
        room = {INDEX[corner]}
        for _ in range(12):
            room |= set(NEIGHBOURS[list(room)].ravel().tolist()) - HALLWAYS
        inside = np.isin(np.arange(len(CELLS)), list(room))
        doors = sorted(HALLWAYS & set(NEIGHBOURS[inside].ravel().tolist()))
        for target, other in (doors, doors[::-1]):
            value = np.eye(len(CELLS))[target]
            for _ in range(200):
                q = GAMMA * value[NEXT].mean(axis=2)
                value[inside] = q[inside].max(axis=1)
            columns.append((inside | (np.arange(len(CELLS)) == other), q.argmax(axis=1), inside))
    can_start, action, continues = (np.stack(part, axis=1) for part in zip(*columns, strict=True))
    return can_start, action.astype(np.int32), continues


CAN_START, ACTION, CONTINUES = option_tables()
UNAVAILABLE = -9.0
INITIAL_Q = np.where(CAN_START, 0.0, UNAVAILABLE)
