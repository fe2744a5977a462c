"""The shapes of a model's checks, coverage, sightings and timeline."""

from typing import Any

from apiflask import Schema
from apiflask.fields import Boolean, Float, Integer, List, Nested, String
from apiflask.validators import OneOf, Range

from app.formats.mission.coverage_file import GOOD_PHOTOS, WEAK_PHOTOS
from app.web.rest.schemas.fields import about

_COORDINATE: dict[str, Any] = {"required": True, "validate": Range(-1e9, 1e9)}
_PHOTO_NUMBER = about("For `photos/NUMBER`.")
_FRAME_NAME = about("The photo's file name or the frame's index, as in poses.txt.")


class ReportCheckOut(Schema):
    name = String()
    light = String(validate=OneOf(["good", "check", "poor"]))
    value = String()
    threshold = String(**about("What counts as good."))
    remedy = String(**about("What to do unless it is good."))


class ReportChecksOut(Schema):
    items = List(Nested(ReportCheckOut))


class GradeOut(Schema):
    grade = String(validate=OneOf(["unseen", "weak", "good"]))
    label = String(**about("What the grade means here, for a legend."))
    patches = List(List(Float()), **about("For each, its centre and its normal: x, y, z, nx, ny, nz."))


class CoverageOut(Schema):
    basis = String(
        allow_none=True,
        **about(
            "`target`: graded as in the report, with a guess at surface that the mesh lacks. `photos`: there is no "
            f"target, so the mesh is weak where {WEAK_PHOTOS} photos see it and good where {GOOD_PHOTOS} do. "
            "Null if no coverage was stored."
        ),
    )
    patch_width = Float(allow_none=True)
    grades = List(Nested(GradeOut))


class SightingsIn(Schema):
    x = Float(**_COORDINATE)
    y = Float(**_COORDINATE)
    z = Float(**_COORDINATE)
    limit = Integer(load_default=12, validate=Range(1, 50))


class SightingOut(Schema):
    number = Integer(**_PHOTO_NUMBER)
    name = String(**_FRAME_NAME)
    pixel = List(Float(), **about("x and y in the photo as it was taken. The first pixel's centre is 0, 0."))
    size = List(Integer(), **about("The photo's width and height."))
    distance = Float(**about("From the camera to the point, in the model's unit."))


class SightingsOut(Schema):
    items = List(Nested(SightingOut))


class CameraMomentOut(Schema):
    at = Float()
    position = List(Float())
    forward = List(Float(), **about("The way the camera looks, of length 1."))
    yaw_rad = Float(**about("Counter-clockwise from x."))


class PhotoMomentOut(CameraMomentOut):
    number = Integer(**_PHOTO_NUMBER)
    name = String(**_FRAME_NAME)


class ReadingMomentOut(Schema):
    at = Float()
    battery_pct = Float()
    height_m = Float(**about("The drone's own rough height above take-off."))


class CommandMomentOut(Schema):
    at = Float()
    is_reply = Boolean()
    text = String()


class TimelineOut(Schema):
    clock = String(
        validate=OneOf(["seconds", "photos"]),
        **about("What each `at` counts: the seconds of all flights joined, or an import's photos from 0."),
    )
    end = Float(**about("The last `at`. 0 if there is nothing to replay."))
    poses = List(Nested(CameraMomentOut), **about("The camera's path, thinned. poses.txt has every frame."))
    photos = List(Nested(PhotoMomentOut))
    readings = List(Nested(ReadingMomentOut), **about("Two a second."))
    commands = List(Nested(CommandMomentOut), **about("Without range polls, and with runs of `rc` thinned."))
    swaps = List(Float(), **about("Where each flight after the first begins."))
