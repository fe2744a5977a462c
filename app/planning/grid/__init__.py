"""The four searches of the occupancy grid that the paper compares. Naming one loads no Numba."""

from enum import StrEnum

from app.mapping.space.grid_search import GridSearch, a_star, dijkstra, warm_up


class Search(StrEnum):
    ASTAR = "astar"
    DIJKSTRA = "dijkstra"
    WAVEFRONT = "wavefront"
    RRT = "rrt"


def search_for(name: Search | str) -> GridSearch:
    """Compiled and ready, so ask for it on the ground."""
    from app.planning.grid.rrt import rrt
    from app.planning.grid.wavefront import wavefront

    searches: dict[Search, GridSearch] = {
        Search.ASTAR: a_star,
        Search.DIJKSTRA: dijkstra,
        Search.WAVEFRONT: wavefront,
        Search.RRT: rrt,
    }
    search = searches[Search(name)]
    warm_up(search)
    return search
