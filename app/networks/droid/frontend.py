"""The front end: adjusts the newest keyframes as each one comes."""

from app.networks.droid.bundle import LOCAL
from app.networks.droid.graph import Edge, Node, Updater
from app.networks.droid.options import DroidOptions
from app.networks.droid.proximity import Reach, proximity_edges
from app.networks.droid.relief import choose_relief

_START_UPDATES, _UPDATES = 8, 5
_NEWEST = 5  # Keyframes that get new edges, and for how many more an edge stays active.
_RESTING_REACH = 3  # Resting edges count if they reach no further behind the first free pose.


class Frontend:
    def __init__(self, updater: Updater, options: DroidOptions) -> None:
        self._updater, self._options = updater, options
        self.nodes: list[Node] = []
        self._active: dict[Edge, int] = {}  # With the number of keyframes when each was made. Oldest first.
        self._resting: list[Edge] = []

    @property
    def window(self) -> list[Node]:
        return self.nodes[-self._options.window :]

    def start(self, nodes: list[Node]) -> None:
        """From keyframes that all stand at the origin and see a flat wall."""
        self.nodes = nodes
        self._link(len(nodes), Reach(-1.0, 2, self._options.front_edges))  # No distance means anything yet.
        self._updater.settle(list(self._active), (), 1, LOCAL, _START_UPDATES)
        choose_relief(self._updater, nodes, list(self._active))
        self._link(len(nodes), Reach(self._options.front_distance_px, 2, self._options.front_edges))
        self._updater.settle(list(self._active), (), 1, LOCAL, _START_UPDATES)

    def add(self, node: Node) -> int:
        """Gives the index of the first keyframe that may have changed."""
        self.nodes.append(node)
        self._link(_NEWEST, Reach(self._options.front_distance_px, 1, self._options.front_edges))
        oldest = self.window[0].index
        for rank, (edge, born) in enumerate(reversed(list(self._active.items()))):
            if rank >= self._options.front_edges or len(self.nodes) - born >= _NEWEST or min(edge.ends) < oldest:
                self._rest(edge)
        self._resting = [edge for edge in self._resting if min(edge.ends) >= oldest - _RESTING_REACH]
        if oldest:
            self.nodes[oldest - 1].encoded = None
        first_free = min(edge.source.index for edge in self._active) + 1
        resting = [edge for edge in self._resting if min(edge.ends) >= first_free - _RESTING_REACH]
        self._updater.settle(list(self._active), resting, first_free, LOCAL, _UPDATES)
        return max(first_free - _RESTING_REACH, 0)

    def _link(self, newest: int, reach: Reach) -> None:
        edges = proximity_edges(self._updater.grid, self.window, newest, reach, [*self._active, *self._resting])
        self._active |= dict.fromkeys(edges, len(self.nodes))

    def _rest(self, edge: Edge) -> None:
        del self._active[edge]
        edge.state, edge.goals_px, edge.weights = None, edge.goals_px.clone(), edge.weights.clone()
        self._resting.append(edge)
