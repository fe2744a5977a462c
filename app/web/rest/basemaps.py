"""The maps that a plan is drawn on."""

from typing import Any

from apiflask import FileSchema, Schema
from apiflask.fields import Float, Integer, List, Nested, String
from apiflask.validators import Length, OneOf
from flask import Response, request, send_file

from app.errors import BadInput
from app.formats.aerial.picture_folder import Picture
from app.formats.aerial.tiles import MAX_ZOOM, Tile
from app.station.aerial.basemaps import OwnMap, OwnMaps, online_maps
from app.station.aerial.pictures import is_picture, map_id_of
from app.station.simulation.top_views import top_view
from app.store.models import Mission
from app.web.rest.area import area, station
from app.web.rest.schemas.fields import PLAIN_TEXT, about, nothing_when

api = area("basemaps", "Base maps")
_MAX_FILE_BYTES = 100_000_000_000
_BYTES = {"schema": {"type": "string", "format": "binary"}}
_TILE = f"<int(max={MAX_ZOOM}):z>/<int(max={2**MAX_ZOOM}):x>/<int(max={2**MAX_ZOOM}):y>"


class BasemapIn(Schema):
    name = String(required=True, validate=[Length(1, 255), PLAIN_TEXT], **about("What to call it: its file's name."))


class BasemapOut(Schema):
    id = String()
    name = String()
    kind = String(validate=OneOf(["online", "mbtiles", "geotiff", "picture"]))
    tile_url = String(**about("With `{z}`, `{x}` and `{y}`; row 0 is in the north. A file's tiles need the token."))
    attribution = String(**about("The credit to show with it, as plain text."))
    min_zoom = Integer()
    max_zoom = Integer(**about("Of its own pixels. A file's tiles are enlarged beyond it."))
    bounds = List(Float(), **about("A file's west, south, east and north, in degrees."))
    size_bytes = Integer(**about("A file's, on the station's disk."))
    mission_id = Integer(**about("An aerial picture's."))
    footprint = List(List(Float()), allow_none=True, **about("Where an aerial picture has data, in degrees."))
    drone = String(allow_none=True, **about("Of a picture that the simulator took: the drone that flies there."))


class BasemapsOut(Schema):
    items = List(Nested(BasemapOut), **about("The files by name, the placed pictures, then the online ones."))
    default = String(**about("`online` if MESHPILOT_TILE_URL is set, else `grid`."))


@api.get("/basemaps")
@api.output(BasemapsOut)
def list_basemaps() -> dict[str, Any]:
    """The online maps and the user's own."""
    settings = station().settings
    pictures = [describe_picture(*each) for each in station().pictures.placed()]
    return {
        "items": [*map(_describe, _own_maps().all()), *pictures, *online_maps(settings)],
        "default": "online" if settings.tile_url else "grid",
    }


@api.post("/basemaps")
@api.input(BasemapIn, location="query")
@api.output(BasemapOut, status_code=201)
@api.doc(
    responses={409: "A flight is running"},
    extensions={"requestBody": {"required": True, "content": {"application/octet-stream": _BYTES}}},
)
def add_basemap(query_data: dict[str, Any]) -> dict[str, Any]:
    """Add a raster MBTiles file or a GeoTIFF, sent as the body. The same file again gives the same map."""
    if not request.content_length:
        raise BadInput("The file is empty. Send an MBTiles file or a GeoTIFF as the body, with its Content-Length.")
    request.max_content_length = _MAX_FILE_BYTES
    return _describe(_own_maps().add(query_data["name"], request.stream, request.content_length, _is_flying))


@api.delete("/basemaps/<basemap_id>")
@api.output({}, status_code=204)
def delete_basemap(basemap_id: str) -> None:
    """Delete one of the user's own maps."""
    _own_maps().delete(basemap_id)


@api.get(f"/basemaps/<basemap_id>/tiles/{_TILE}")
@api.output(FileSchema(), content_type="image/png")
@api.doc(responses={**nothing_when("The map has nothing there"), 422: "The file is damaged there"})
def get_tile(basemap_id: str, z: int, x: int, y: int) -> Response:
    """A web tile of one of the user's own maps or aerial pictures."""
    png = (station().pictures if is_picture(basemap_id) else _own_maps()).tile_png(basemap_id, Tile(z, x, y))
    if png is None:
        return Response(status=204)
    return Response(png, mimetype="image/png", headers={"Cache-Control": "private, max-age=86400"})


@api.get("/scenes/<scene>/top-view")
@api.output(FileSchema(), content_type="image/jpeg")
@api.doc(responses=nothing_when("It is not drawn yet and a flight is running, or the simulator cannot draw"))
def get_top_view(scene: str) -> Response:
    """A simulated scene from above, with no roof. Take-off is in the middle, and the drone faces up the picture."""
    path = top_view(station().data_dir, scene, _is_flying)
    return Response(status=204) if path is None else send_file(path, "image/jpeg", conditional=False)


def _own_maps() -> OwnMaps:
    return OwnMaps(station().data_dir)


def _is_flying() -> bool:
    return station().flights.running() is not None


def describe_picture(mission: Mission, picture: Picture) -> dict[str, Any]:
    return {
        **vars(picture.facts),
        **_addressed(map_id_of(mission)),
        "kind": "picture",
        "name": mission.name,
        "mission_id": mission.id,
        "footprint": picture.footprint_deg,
        "drone": mission.request.get("drone"),
    }


def _describe(own: OwnMap) -> dict[str, Any]:
    return {**vars(own), **vars(own.facts), **_addressed(own.id)}


def _addressed(map_id: str) -> dict[str, str]:
    return {"id": map_id, "tile_url": f"{api.url_prefix}/basemaps/{map_id}/tiles/{{z}}/{{x}}/{{y}}"}
