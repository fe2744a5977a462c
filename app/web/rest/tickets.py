"""Links for a browser's own downloads."""

from typing import Any

from apiflask import Schema
from apiflask.fields import Integer, String
from apiflask.validators import Length, Regexp

from app.web.rest.area import PREFIX, area, tickets
from app.web.rest.schemas.fields import about
from app.web.tickets import LIFE_S

api = area("tickets", "Station")
_API_PATH = Regexp(
    rf"^{PREFIX}/[^#\x00-\x1f\ud800-\udfff]*\Z", error=f"Give a path that starts with {PREFIX}/, with no fragment."
)


class TicketIn(Schema):
    path = String(required=True, validate=[Length(max=2000), _API_PATH], **about("With its query, if it has one."))


class TicketOut(Schema):
    url = String(**about("The same path and query, with a `ticket` added."))
    life_s = Integer(**about("The download must begin within this time."))


@api.post("/tickets")
@api.input(TicketIn)
@api.output(TicketOut)
def make_ticket(json_data: dict[str, Any]) -> dict[str, Any]:
    """Get a short-lived link that allows a GET of one address without the token."""
    return {"url": tickets().link_to(json_data["path"]), "life_s": LIFE_S}
