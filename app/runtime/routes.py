"""Who tells whom what. Both runners follow this one table."""

from enum import StrEnum

from app import messages as m


class Node(StrEnum):
    PILOT = "pilot"
    TRACKER = "tracker"
    MAPPER = "mapper"
    PLANNER = "planner"
    SENTRY = "sentry"  # Watches for other drones.
    RECORDER = "recorder"
    OPERATOR = "operator"  # The terminal and the station.


ROUTES: dict[tuple[Node, Node], tuple[type[m.Message], ...]] = {
    (Node.PILOT, Node.TRACKER): (m.VideoPacket, m.Telemetry, m.MappingStarted, m.FlightEnded),
    (Node.PILOT, Node.PLANNER): (m.FlightStatus, m.RigReading),
    (Node.PILOT, Node.RECORDER): (
        *(m.VideoPacket, m.RigReading, m.Telemetry, m.CommandLogged),
        *(m.FlightStatus, m.MappingStarted, m.FlightEnded),
    ),
    (Node.PILOT, Node.OPERATOR): (m.FlightStatus, m.CommandLogged, m.FlightEnded),
    (Node.TRACKER, Node.PILOT): (m.PoseEstimate,),
    (Node.TRACKER, Node.MAPPER): (m.MapUpdate,),
    (Node.TRACKER, Node.SENTRY): (m.Preview, m.PoseEstimate),
    (Node.TRACKER, Node.OPERATOR): (m.PoseEstimate, m.Preview, m.MapSaved),
    (Node.MAPPER, Node.PILOT): (m.SpaceMap, m.TargetLock),
    (Node.MAPPER, Node.PLANNER): (m.SpaceMap, m.TargetLock, m.Coverage, m.KeyPoints),
    (Node.MAPPER, Node.RECORDER): (m.KeyPoints,),
    (Node.MAPPER, Node.OPERATOR): (m.MeshChunk, m.TargetLock, m.Coverage, m.Caution, m.KeyPoints, m.NetworkView),
    (Node.PLANNER, Node.PILOT): (m.Proposal, m.Traffic),
    (Node.PLANNER, Node.RECORDER): (m.FloorPlan,),
    (Node.PLANNER, Node.OPERATOR): (m.Proposal, m.RouteAhead, m.FloorPlan, m.NetworkView),
    (Node.SENTRY, Node.PILOT): (m.Traffic,),
    (Node.SENTRY, Node.OPERATOR): (m.NetworkView, m.Caution),
    (Node.OPERATOR, Node.PILOT): (m.OperatorOrder, m.StickInput),
}


def receivers(sender: Node, message: m.Message) -> list[Node]:
    return [to for (source, to), kinds in ROUTES.items() if source is sender and isinstance(message, kinds)]
