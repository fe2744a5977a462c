"""The drone detector on renders, on real photos and on footage with no drone: `python -m benchmarks.drones [PART]`."""

import math
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import median

import click
import cv2
import numpy as np

from app.capture.footage import read_footage
from app.capture.photos import find_photos
from app.capture.video import Video
from app.geometry.arrays import Image
from app.messages import NetworkView, Preview, Traffic
from app.missions.flying.sentry import ALL_CLEAR, LOOK_EVERY_S, Sentry
from app.missions.picture_jobs.drone_search import search_photos
from app.perception.drones import SURE, Box, load_drone_detector
from app.perception.drones_boxes import overlaps
from app.slam.pictures import jpeg
from app.training.drones.measure import LEAST_SCORE, average_precision
from app.training.drones.renders import TEST_SCENES, cached, whole_pictures
from benchmarks.films import Film
from benchmarks.running import FOLDER, RESULTS, ROOT, cell, table_head, table_row

PARTS = "renders", "photos", "footage", "scans", "speed"
_NO_DRONE = (
    *("tello_h264/stream.h264", "tello_picam_climb/video.mp4", "tello_picam_spin/video.mp4", "kitti_short/video.mp4"),
    *("seven_scenes/video.mp4", "crazyflie_hallway/images", "tum_cabinet_orbit/images", "brighton_beach/images"),
    *("strecha_fountain/images", "fox_arc/images", "viking_orbit/images"),
)
_SCANS = "shed", "trailer", "dovecote", "orchard"
_WIDTHS_PX = (10, 16), (16, 32), (32, 64), (64, 257)
_PREVIEW_PX = 480


def on_renders(weights: Path | None, work: Path) -> None:
    drawn, detector = cached(work, whole_pictures, TEST_SCENES), load_drone_detector(weights, LEAST_SCORE)
    found, truths = [detector.detect([picture])[0] for picture in drawn[::2]], drawn[1::2]
    _say_precision("Unseen renders", found, truths)
    sure = [np.reshape([box for box in boxes if box.score >= SURE], (-1, 5)) for boxes in found]
    drones = [(true, boxes) for boxes, truth in zip(sure, truths, strict=True) for true in truth]
    for low_px, high_px in _WIDTHS_PX:
        sized = [(true, boxes) for true, boxes in drones if low_px <= round(true[2] - true[0]) < high_px]
        share = float(np.mean([(overlaps(true, boxes)[0] >= 0.5).any() for true, boxes in sized]))
        click.echo(f"  {low_px} to {high_px - 1} px wide: {cell(share, '.0%')} of {len(sized)} found at {SURE}")
    empty = [len(boxes) > 0 for boxes, truth in zip(sure, truths, strict=True) if not len(truth)]
    click.echo(f"  With no drone: a box in {sum(empty)} of {len(empty)} pictures")


def on_photos(weights: Path | None, folder: Path) -> None:
    """As `meshpilot detect drones` finds them. The labels are YOLO's."""
    results, found, truths = search_photos(folder / "images", weights, LEAST_SCORE).results, [], []
    for photo in find_photos(folder / "images").photos:
        own = [(*each["bbox"], each["score"]) for each in results if each["file_name"] == photo.name]
        found.append([Box(x, y, x + width, y + height, score) for x, y, width, height, score in own])
        labels = np.loadtxt(folder / "labels" / f"{photo.path.stem}.txt", ndmin=2)
        centres_px, sizes_px = labels[:, 1:3] * photo.full_size, labels[:, 3:] * photo.full_size
        truths.append(np.hstack([centres_px - sizes_px / 2, centres_px + sizes_px / 2]))
    _say_precision("Real photos", found, truths)


def false_alarms(weights: Path | None, sources: Iterable[Path]) -> None:
    """As the sentry sees them, though with no poses. Each photo of a set is one look."""
    click.echo(table_head("With no drone | Looks | With a box | Alarms"))
    for source in sources:
        sentry, said = Sentry(weights), []
        for stamp_s, picture in _stamped(source):
            shrink = _PREVIEW_PX / max(picture.shape)
            small = cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
            said += sentry.step([Preview(stamp_s, jpeg(small.astype(np.uint8), quality=75))], stamp_s)
        near = [word.near for word in said if isinstance(word, Traffic)]
        boxed = sum(view.caption != ALL_CLEAR for view in said if isinstance(view, NetworkView))
        alarms = np.sum(np.diff([0, *near]) > 0)
        click.echo(table_row(source.parent.name, *map(str, (len(near), boxed, alarms))))


def speed(weights: Path | None, work: Path) -> None:
    pictures = cached(work, whole_pictures, TEST_SCENES[:1])[:8:2]
    detector, sentry, preview = (
        load_drone_detector(weights),
        Sentry(weights),
        jpeg(cv2.resize(pictures[0], (480, 360)).astype(np.uint8), 75),
    )
    tasks = {
        "Four pictures of 256 x 256": lambda _: detector.detect(pictures),
        "One look of the sentry": lambda now_s: sentry.step([Preview(now_s, preview)], now_s),
    }
    for name, task in tasks.items():
        marks_s = [(task(second), time.process_time())[1] for second in range(20)]
        click.echo(f"{name}: {1000 * median(np.diff(marks_s)):.0f} CPU-ms")


def _stamped(source: Path) -> Iterator[tuple[float, Image]]:
    if not isinstance(footage := read_footage(source), Video):
        yield from ((index * LOOK_EVERY_S, photo.load()) for index, photo in enumerate(footage.photos))
        return
    last_s = -math.inf
    for frame in footage:
        if frame.stamp_s - last_s >= LOOK_EVERY_S - 1e-6:
            last_s = frame.stamp_s
            yield frame.stamp_s, frame.image


def _say_precision(name: str, found: list[list[Box]], truths: list[np.ndarray]) -> None:
    at_half, at_quarter = (average_precision(found, truths, least) for least in (0.5, 0.25))
    click.echo(
        f"{name}: AP50 {at_half:.3f}, AP25 {at_quarter:.3f}; {sum(map(len, truths))} drones in {len(truths)} pictures"
    )


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--weights", type=Path, help="Another detector's.")
@click.option("--data", type=FOLDER, default=ROOT.parent / "shared" / "data")
@click.option("--work", type=FOLDER, default=RESULTS / "drones", help="Where the renders are kept.")
def main(parts: tuple[str, ...], weights: Path | None, data: Path, work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    scans = (Film(scene, fps=3).make(work / scene) / "video.mp4" for scene in _SCANS)
    runs = {
        "renders": lambda: on_renders(weights, work),
        "photos": lambda: on_photos(weights, data / "drones" / "test"),
        "footage": lambda: false_alarms(weights, (data / name for name in _NO_DRONE)),
        "scans": lambda: false_alarms(weights, scans),
        "speed": lambda: speed(weights, work),
    }
    for part in parts or PARTS:
        runs[part]()


if __name__ == "__main__":
    main()
