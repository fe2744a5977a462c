"""What the exports' routes take and give."""

from typing import get_args

from apiflask import Schema
from apiflask.fields import Boolean, Float, Integer, List, Nested, String
from apiflask.validators import Length, OneOf, Range

from app.missions.export.formats import FORMATS, MOST_SECTIONS, Cut
from app.web.rest.jobs import JobOut
from app.web.rest.schemas.fields import about


class SectionIn(Schema):
    cut = String(
        required=True,
        validate=OneOf(get_args(Cut)),
        **about("The plane is parallel to the `front` elevation or to the `side` ones, or is `level`."),
    )
    at = Float(
        load_default=None,
        validate=Range(-1e5, 1e5),
        **about("From the front, from the left side or above the ground, in the model's unit. Null is the middle."),
    )


class DraftingIn(Schema):
    sections = List(
        Nested(SectionIn),
        validate=Length(max=MOST_SECTIONS),
        **about("For drawings. Left out, one of each `cut` through the middle."),
    )
    turn_deg = Float(
        load_default=None,
        validate=Range(-360, 360),
        **about("For drawings: how far the front runs counter-clockwise of the x axis. Null follows the walls."),
    )


class ExportIn(DraftingIn):
    format = String(required=True, validate=OneOf(list(FORMATS)))


class ExportOut(Schema):
    format = String()
    purpose = String(**about("Who it is for, as a heading."))
    title = String()
    summary = String()
    is_drawing = Boolean(**about("It takes `sections` and `turn_deg`."))
    unavailable = String(allow_none=True, **about("Why it cannot be made."))
    job = Nested(JobOut, allow_none=True, **about("The job that is making it."))
    url = String(allow_none=True, **about("Null until it has been made of the mission as it is now."))
    bytes = Integer(allow_none=True)
    note = String(allow_none=True, **about("What to know before opening it, such as its CRS."))
    drafting = Nested(DraftingIn, allow_none=True, **about("How the drawings at `url` were made."))


class ArchiveOut(Schema):
    url = String()
    bytes = Integer(**about("Of the files in it. The zip is a little larger."))


class ExportsOut(Schema):
    has_model = Boolean()
    unit = String(allow_none=True, **about("`m`, or null if the model has no scale."))
    items = List(Nested(ExportOut))
    archive = Nested(ArchiveOut)
