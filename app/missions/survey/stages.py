"""The stages of a survey's flight. Each import that is slow waits for its builder."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from app.flight.fleet.berths import Berth
from app.formats.survey.folder import SurveyFolder
from app.formats.survey.state import Mount
from app.messages import Stage
from app.messages.survey import Spotted
from app.missions.fleet.stages import member_builders, pads_of
from app.missions.flying.open_drones import Reached
from app.missions.flying.stages import NextFlight
from app.missions.survey.check import lay_out
from app.missions.survey.coordinator import Coordinator
from app.missions.survey.findings import Findings
from app.missions.survey.job import SurveyJob
from app.missions.survey.pads import drawn_takeoffs
from app.missions.survey.results import keep_flight
from app.missions.survey.spotter import Detect, Spotter
from app.perception.buildings import load_building_detector
from app.runtime.live.worker import StageBuilder
from app.runtime.routes import Node, Seat


def survey_builders(
    job: SurveyJob, folder: SurveyFolder, known: Spotted, flight: NextFlight, reached: Sequence[Reached]
) -> dict[Seat, StageBuilder]:
    """Once the drones have said where they stand, the survey is laid out again round their true pads."""
    frame, number = folder.setup().frame, len(folder.logs()) + 1
    layout = lay_out(job, frame, pads_of(reached, frame, drawn_takeoffs(job)))
    folder.save_setup(layout.setup)
    cameras = {drone.drone: drone.kind.capabilities for drone in reached if drone.kind.capabilities.gps}
    folder.save_mounts(
        number, [Mount(k, each.camera, each.gimbal, each.camera_tilt_down_rad) for k, each in cameras.items()]
    )
    builders = member_builders(layout.setup.plan, frame, layout.berths, reached, flight)
    builders[Seat(Node.COORDINATOR)] = partial(_coordinator, folder, layout.berths, known, number)
    if job.looks_down:
        layers_m = {berth.drone: berth.height_m for berth in layout.berths}
        builders[Seat(Node.SPOTTER)] = partial(_spotter, folder, layers_m, job.weights, number)
    return builders


def load_detect(weights: Path | None) -> Detect:
    """Each picture gets one look. The overlap of the pictures gives what turning each would."""
    detector = load_building_detector(weights, turns=1)
    detector.detect(np.random.default_rng(0).integers(0, 255, (96, 96, 3), np.uint8), 0.3)  # The first look is slow.
    return detector.detect


def _coordinator(folder: SurveyFolder, berths: Sequence[Berth], known: Spotted, number: int) -> Stage:
    setup = folder.setup()
    keep = partial(keep_flight, folder, setup, number)
    return Coordinator(setup.plan, setup.frame, berths, known, setup.scope.unreachable, keep)


def _spotter(folder: SurveyFolder, layers_m: Mapping[int, float], weights: Path | None, number: int) -> Stage:
    return Spotter(Findings(folder), folder.looks_path(number), layers_m, load_detect(weights))
