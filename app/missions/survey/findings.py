"""All that a survey knows of its area: made from the buildings known at first, and from every look since."""

from collections.abc import Iterable

from app.formats.survey.folder import SurveyFolder, all_moved
from app.formats.survey.looks import Look
from app.messages.survey import Spotted
from app.missions.survey.atlas import Atlas
from app.missions.survey.cover import Cover


class Findings:
    def __init__(self, folder: SurveyFolder, looks: Iterable[Look] | None = None) -> None:
        """From the folder's own looks, unless others are given."""
        self.folder, self.setup = folder, folder.setup()
        self.plan, self.frame = self.setup.plan, self.setup.frame
        known_m = all_moved(folder.known_deg() or (), self.frame.to_mission)
        self._atlas, self._cover = Atlas(self.plan.area_m, known_m), Cover(self.plan)
        self._passed = frozenset(cell for log in folder.logs() for cell in log.passed)
        self.looks = 0
        for look in folder.looks() if looks is None else looks:
            self.add(look)

    def is_new(self, look: Look) -> bool:
        """It is a step from the others, or half a step and completes a building, or it completes a close look."""
        if (novelty := self._cover.novelty(look)) > 1:
            return True
        if novelty > 0.5 and self._atlas.would_complete(look):
            return True
        return (look.is_close or novelty > 0.5) and self._cover.would_complete(look)

    def add(self, look: Look) -> None:
        self._atlas.add(look)
        self._cover.add(look)
        self.looks += 1

    def publish(self) -> Spotted:
        """Writes buildings.geojson, and says what is known."""
        buildings_m = tuple(self.folder.publish(self._atlas.buildings, self.frame))
        glanced = frozenset(range(len(self.plan.grid))) if self.setup.scope.is_mapped else self._cover.glanced
        return Spotted(buildings_m, glanced | self._passed, self._cover.seen | self._passed)
