"""A few houses, and a detector that is told where they are, so that a test knows every error that it has."""

import math

import numpy as np
import shapely

from app.formats.mission.folder import MAP_DIR
from app.formats.survey.folder import SurveyFolder
from app.formats.survey.state import FlightLog, Scope, Setup
from app.geometry.buildings import Building
from app.geometry.camera import Camera
from app.geometry.geodesy import Takeoff
from app.geometry.pose import level_camera
from app.geometry.survey_plan import SurveyPlan
from app.messages import Snapshot
from app.missions.survey.findings import Findings
from app.missions.survey.spotter import Spotter

FRAME = Takeoff(9.42, 48.37, 90.0)
CAMERA = Camera.centred(96, 72, 69.0)
PLAN = SurveyPlan(shapely.box(10, -45, 130, 45), budget_s=600, swath_m=30, pads_m=((0, 0), (0, 8), (0, 16)))
LAYERS_M = {1: 30.0, 2: 38.0, 3: 46.0}
# Each with the height of its roof. The first three stand 3 m apart.
HOUSES = [
    (shapely.box(30, -6, 38, 0), 3.0),
    (shapely.box(30, 3, 39, 9), 7.0),
    (shapely.box(42, -6, 47, -2), 3.0),
    (shapely.box(80, 0, 92, 8).difference(shapely.box(85, 4, 92, 8)), 6.0),
    (shapely.box(112, -35, 116, -31), 2.5),
]


def open_folder(root, known_m=None):
    (root / MAP_DIR).mkdir(exist_ok=True)
    folder = SurveyFolder(root)
    folder.save_setup(Setup(FRAME, PLAN, Scope(known_m is not None, ())))
    folder.save_log(1, FlightLog((), (), has_work_left=True))
    if known_m is not None:
        folder.save_known([building.moved(FRAME.to_earth) for building in known_m])
    return folder


class Eye:
    """A spotter with its detector."""

    def __init__(self, folder, houses=HOUSES):
        self.houses, self.searches, self._pose = houses, 0, None
        self.spotter = Spotter(Findings(folder), folder.looks_path(1), LAYERS_M, self._detect)

    def snapshot(self, place_m, yaw_rad=0.0, error_m=(0, 0)):
        self._pose = level_camera(np.array(place_m, float), yaw_rad, math.pi / 2)
        believed = level_camera(np.add(place_m, (*error_m, 0.0)), yaw_rad, math.pi / 2)
        return Snapshot(0.0, np.zeros((CAMERA.height, CAMERA.width, 3), np.uint8), CAMERA, believed)

    def fly(self, drone, y_m, height_m, error_m=(0, 0), xs_m=range(10, 131, 5)):
        for x_m in xs_m:
            self.spotter.look_at(drone, self.snapshot((x_m, y_m, height_m), error_m=error_m))

    def _detect(self, _image, _metres_per_pixel):
        self.searches += 1
        found, picture = [], shapely.box(0, 0, CAMERA.width, CAMERA.height)
        for roof_m, height_m in self.houses:
            corners_m = shapely.get_coordinates(shapely.force_3d(roof_m, height_m), include_z=True)
            shown = picture.intersection(shapely.Polygon(CAMERA.project(self._pose.inverse().apply(corners_m)) + 0.5))
            found += [Building(part, 0.9) for part in shapely.get_parts(shown) if part.area > 4]
        return found
