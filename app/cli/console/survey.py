"""A survey as the terminal sees it: a line for each change of any drone, and now and then one for the whole."""

from collections.abc import Sequence

from app.cli.console.flight import FlightConsole
from app.drones.kinds import DroneKind
from app.geometry.buildings import SURE
from app.messages import Caution, FlightStatus, FromDrone, Message
from app.messages.survey import SurveyPicture
from app.runtime.outcome import StageFailed
from app.station.plans.checklist import survey_checklist

_STEPS = 10  # Of progress, each of which gets a line.


class SurveyConsole(FlightConsole):
    def __init__(self, confirmed: bool, kinds: Sequence[DroneKind]) -> None:
        super().__init__(confirmed, lambda again: survey_checklist(kind.capabilities.gps for kind in kinds))
        self._told: dict[int | None, object] = {}

    def show(self, message: Message) -> None:
        match message:
            case FromDrone(drone, FlightStatus() as status):
                battery = "  -" if status.battery_pct is None else f"{status.battery_pct:3.0f}"
                doing = f"{status.phase}: {status.detail}" if status.detail else status.phase
                self._tell(drone, doing, f"Drone {drone}  {status.airborne_s:4.0f} s  battery {battery} %  {doing}")
            case FromDrone(drone, StageFailed() | Caution() as warning):
                self.say(f"Warning: drone {drone}: {warning.line}")
            case SurveyPicture():
                sure = sum(building.confidence >= SURE for building in message.buildings)
                line = f"{message.doing}. Buildings: {sure}. Seen closely: {100 * message.progress:.0f} %."
                self._tell(None, (message.doing, int(_STEPS * message.progress)), line)
            case _:
                super().show(message)

    def _tell(self, drone: int | None, news: object, line: str) -> None:
        if self._told.get(drone) != news:
            self._told[drone] = news
            self.say(line)
