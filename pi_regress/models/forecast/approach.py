"""Which part of a run's history says how the level is approaching its target now."""

from math import inf
from operator import sub

LONE_STEP = 4  # times any other move
FEWEST_BLOCKS = 8
RECENT_BLOCKS = 24  # a step that is alone in these counts too: 1.5 full sliding windows


def without_lone_step(times: list[float], distances: list[float]) -> tuple[list[float], float]:
    """The distances with one sudden step taken out, and the step's time (-inf without one).

    The time is inf until two blocks have followed: so far it may be the start of a steep slope.
    """
    if len(times) < FEWEST_BLOCKS:
        return distances, -inf
    # Across two blocks, because a step usually falls inside one.
    moves, spans = list(map(sub, distances[2:], distances)), list(map(sub, times[2:], times))
    usual = sorted(moves)[len(moves) // 2] / (sorted(spans)[len(spans) // 2] or 1.0)
    sizes = [abs(move - usual * span) for move, span in zip(moves, spans, strict=True)]
    for first in 0, max(0, len(sizes) - RECENT_BLOCKS):
        at = sizes.index(max(sizes[first:]), first)
        if sizes[at] > LONE_STEP * max(sizes[first : max(0, at - 1)] + sizes[at + 2 :]):
            break
    else:
        return distances, -inf
    if at == len(sizes) - 1:
        return distances, inf
    step, after = moves[at] - usual * spans[at], distances[at + 2 :]
    inside = after[0] - usual * (times[at + 2] - times[at + 1])
    return [*(distance + step for distance in distances[: at + 1]), inside, *after], times[at + 1]


def last_turn(distances: list[float]) -> int:
    """Where the present approach began, if the level has been this near its target before."""
    count, last = len(distances), distances[-1]
    recent = max(0, count - max(FEWEST_BLOCKS, count // 4))
    nearer = next((index for index in reversed(range(recent)) if distances[index] < last), 0)
    peak = max(distances[nearer:])
    if peak - last < (max(distances) - min(distances)) / 2:  # only a ripple
        return 0
    return max(0, min(distances.index(peak, nearer), count - FEWEST_BLOCKS))
