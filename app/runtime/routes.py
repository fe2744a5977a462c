"""Who tells whom what. Both runners follow this one table."""

from collections.abc import Collection, Mapping
from enum import StrEnum
from functools import cache
from typing import NamedTuple, TypeVar

from app import messages as m


class Node(StrEnum):
    PILOT = "pilot"
    TRACKER = "tracker"
    MAPPER = "mapper"
    PLANNER = "planner"
    SENTRY = "sentry"  # Watches for other drones.
    CAMERA = "camera"  # Makes a survey's snapshots from one drone's video.
    RECORDER = "recorder"
    SPOTTER = "spotter"  # One for a whole fleet, as are the next two.
    COORDINATOR = "coordinator"
    OPERATOR = "operator"  # The terminal and the station.


class Seat(NamedTuple):
    """One stage of a flight. With no drone, it serves the whole fleet, or the only drone."""

    node: Node
    drone: int | None = None


OPERATOR = Seat(Node.OPERATOR)
_SHARED = (Node.SPOTTER, Node.COORDINATOR, Node.OPERATOR)

ROUTES: dict[tuple[Node, Node], tuple[type[m.Message], ...]] = {
    (Node.PILOT, Node.PILOT): (m.MemberStatus,),  # To the others, past all that could die.
    (Node.PILOT, Node.TRACKER): (m.VideoPacket, m.Telemetry, m.MappingStarted, m.MappingEnded, m.FlightEnded),
    (Node.PILOT, Node.PLANNER): (m.FlightStatus, m.RigReading, m.Assignment),
    (Node.PILOT, Node.CAMERA): (m.VideoPacket, m.Telemetry),
    (Node.PILOT, Node.RECORDER): (
        *(m.VideoPacket, m.RigReading, m.Telemetry, m.CommandLogged),
        *(m.FlightStatus, m.MappingStarted, m.MappingEnded, m.FlightEnded),
    ),
    (Node.PILOT, Node.COORDINATOR): (m.MemberStatus, m.FlightEnded),
    (Node.PILOT, Node.OPERATOR): (m.FlightStatus, m.MemberStatus, m.CommandLogged, m.FlightEnded),
    (Node.TRACKER, Node.PILOT): (m.PoseEstimate,),
    (Node.TRACKER, Node.MAPPER): (m.MapUpdate,),
    (Node.TRACKER, Node.SENTRY): (m.Preview, m.PoseEstimate),
    (Node.TRACKER, Node.OPERATOR): (m.Preview, m.MapSaved),
    (Node.MAPPER, Node.PILOT): (m.SpaceMap, m.TargetLock),
    (Node.MAPPER, Node.PLANNER): (m.SpaceMap, m.TargetLock, m.Coverage, m.KeyPoints),
    (Node.MAPPER, Node.RECORDER): (m.KeyPoints,),
    (Node.MAPPER, Node.OPERATOR): (m.MeshChunk, m.TargetLock, m.Coverage, m.Caution, m.KeyPoints, m.NetworkView),
    (Node.PLANNER, Node.PILOT): (m.Proposal, m.Traffic, m.PointsPassed),
    (Node.PLANNER, Node.RECORDER): (m.FloorPlan,),
    (Node.PLANNER, Node.OPERATOR): (m.Proposal, m.RouteAhead, m.FloorPlan, m.NetworkView, m.Caution),
    (Node.SENTRY, Node.PILOT): (m.Traffic,),
    (Node.SENTRY, Node.OPERATOR): (m.NetworkView, m.Caution),
    (Node.CAMERA, Node.SPOTTER): (m.Snapshot,),
    (Node.CAMERA, Node.OPERATOR): (m.Preview,),
    (Node.SPOTTER, Node.COORDINATOR): (m.Message,),
    (Node.SPOTTER, Node.OPERATOR): (m.NetworkView, m.Caution),
    (Node.COORDINATOR, Node.PILOT): (m.Assignment, m.OperatorOrder),
    (Node.COORDINATOR, Node.OPERATOR): (m.Message,),
    (Node.OPERATOR, Node.PILOT): (m.OperatorOrder, m.StickInput),
    (Node.OPERATOR, Node.COORDINATOR): (m.FlightEnded,),  # The runner's word that the last drone is down.
}

Place = TypeVar("Place", Node, Seat)
_Held = TypeVar("_Held")


def seated(stages: Mapping[Place, _Held]) -> dict[Seat, _Held]:
    """A flight of one drone names its stages by their nodes alone."""
    return {place if isinstance(place, Seat) else Seat(place): stage for place, stage in stages.items()}


def receivers(sender: Node, message: m.Message) -> tuple[Node, ...]:
    kind: type = type(message)
    return _receivers(sender, kind)


@cache
def _receivers(sender: Node, kind: type[m.Message]) -> tuple[Node, ...]:
    return tuple(to for (source, to), kinds in ROUTES.items() if source is sender and issubclass(kind, kinds))


def talks_to(sender: Seat, receiver: Seat) -> bool:
    """Of two drones, only the pilots talk."""
    if sender.node is receiver.node is Node.PILOT:
        return sender != receiver
    is_in_reach = sender.drone == receiver.drone or sender.node in _SHARED or receiver.node in _SHARED
    return is_in_reach and (sender.node, receiver.node) in ROUTES


def deliveries(sender: Seat, message: m.Message, seats: Collection[Seat]) -> list[tuple[Seat, m.Message]]:
    """Who among the seats gets the message, and in what form."""
    if isinstance(message, m.ToDrone):
        seats = [seat for seat in seats if seat.drone == message.drone]
        message = message.message
    nodes = receivers(sender.node, message)
    return [
        (seat, message if seat.drone == sender.drone else from_drone(sender.drone, message))
        for seat in seats
        if seat.node in nodes and talks_to(sender, seat)
    ]


def from_drone(drone: int | None, message: m.Message) -> m.Message:
    return message if drone is None else m.FromDrone(drone, message)


def to_drone(drone: int | None, message: m.Message) -> m.Message:
    return message if drone is None else m.ToDrone(drone, message)


def opened(message: m.Message) -> tuple[int | None, m.Message]:
    """The drone that it is from or for, if it names one, and what it says."""
    return (message.drone, message.message) if isinstance(message, m.FromDrone | m.ToDrone) else (None, message)
