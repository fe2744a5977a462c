"""Footage and archives on their way in."""

from typing import IO, Any

from apiflask import EmptySchema, Schema
from apiflask.fields import Boolean, Dict, Float, Integer, List, Nested, String
from apiflask.validators import Length, OneOf, Range
from flask import request, url_for
from marshmallow import ValidationError, validates_schema

from app.errors import BadInput, NotFound
from app.station.plans.offered_back_ends import check_offered
from app.station.upload_contents import MAX_FILES
from app.station.uploads import Upload
from app.web.rest.area import area, station
from app.web.rest.jobs import JobOut, describe_job
from app.web.rest.missions import NAME
from app.web.rest.schemas.fields import PLAIN_TEXT, BackEndsIn, about

api = area("imports", "Imports")
_UPLOAD = "/uploads/<upload_id>"
_FILE_NAME = [Length(1, 1024), PLAIN_TEXT]
_SIZE = Range(0, 10**15)
_BYTES = {"requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}}
_NO_ROOM = "The disk is too full, or too many uploads are unfinished."


class FileIn(Schema):
    name = String(required=True, validate=_FILE_NAME, **about("With its folders, if it lies in any."))
    bytes = Integer(required=True, strict=True, validate=_SIZE)


class UploadIn(Schema):
    files = List(Nested(FileIn), required=True, validate=Length(1, MAX_FILES))
    key = String(
        validate=[Length(1, 200), PLAIN_TEXT],
        **about("Any mark of these very files. The same files and key give the same upload, to go on with."),
    )


class ReceivedOut(Schema):
    received = Integer(**about("How many of its bytes the station has. Send the rest from this offset."))


class UploadFileOut(ReceivedOut):
    name = String()
    bytes = Integer()
    role = String(allow_none=True, **about("video, photo, picture, archive, gps, log, camera, or null if not needed."))
    url = String(allow_none=True, **about("Where to PUT its bytes. Null if it is not needed."))


class UploadOut(Schema):
    id = String()
    kind = String(**about("video, photos, archive, or picture: one photo or GeoTIFF, whose buildings are found."))
    name = String(**about("What the mission will be called, unless another name is given."))
    files = List(Nested(UploadFileOut), **about("In the order in which they were announced."))


class UploadsOut(Schema):
    items = List(Nested(UploadOut))


class OffsetIn(Schema):
    offset = Integer(load_default=0, validate=_SIZE, **about("Where in the file the body belongs: at most `received`."))


class OptionsIn(BackEndsIn):
    """An archive or a picture takes only the name."""

    name = String(validate=NAME)
    quality = String(load_default="final", validate=OneOf(["live", "final"]), **about("`live` is quick and coarse."))
    closed = Boolean(load_default=False, **about("Make the mesh watertight, with the filled faces marked."))
    keep_surroundings = Boolean(load_default=False, **about("Do not crop the model to what the cameras look at."))
    marker_size_m = Float(load_default=None, validate=Range(0.005, 5), **about("The side of a printed marker."))

    @validates_schema
    def _check_closed(self, options: dict[str, Any], **_: Any) -> None:
        if options["closed"] and options["quality"] == "live":
            raise ValidationError("Only the final mesh can be closed.", "closed")


class ImportIn(OptionsIn):
    camera = Dict(allow_none=True, **about("A camera.json's content. Left out: the upload's own. Null: none."))


class OneFileIn(OptionsIn):
    file = String(required=True, validate=_FILE_NAME, **about("The name of the video, picture or archive in the body."))


@api.post("/imports")
@api.input(OneFileIn, location="query")
@api.output(JobOut, status_code=202)
@api.doc(responses={409: _NO_ROOM}, extensions=_BYTES)
def import_file(query_data: dict[str, Any]) -> dict[str, Any]:
    """Imports one video, aerial picture or mission archive in one request, which cannot be resumed."""
    if request.content_length is None:
        raise BadInput("The request does not say how long the file is. Send it with a Content-Length.")
    _check_back_ends(query_data)
    uploads = station().uploads
    upload = uploads.begin([(query_data.pop("file"), request.content_length)])
    try:
        uploads.write(upload, upload.files[0], 0, _body(request.content_length))
        return describe_job(uploads.finish(upload.id, query_data))
    except Exception:
        uploads.discard(upload.id)
        raise


@api.post("/uploads")
@api.input(UploadIn)
@api.output(UploadOut, status_code=201)
@api.doc(responses={409: _NO_ROOM})
def begin_upload(json_data: dict[str, Any]) -> dict[str, Any]:
    """Announces files, and checks them against the limits and the disk before any byte is sent."""
    sizes = [(file["name"], file["bytes"]) for file in json_data["files"]]
    return _describe(station().uploads.begin(sizes, json_data.get("key")))


@api.get("/uploads")
@api.output(UploadsOut)
def list_uploads() -> dict[str, Any]:
    """The uploads that are not yet imported, newest first. There are at most 20."""
    return {"items": [_describe(upload) for upload in station().uploads.unfinished()]}


@api.get(_UPLOAD)
@api.output(UploadOut)
def get_upload(upload_id: str) -> dict[str, Any]:
    """How much of each file has come."""
    return _describe(station().uploads.get(upload_id))


@api.put(f"{_UPLOAD}/files/<int(max={MAX_FILES}):index>")
@api.input(OffsetIn, location="query")
@api.output(ReceivedOut)
@api.doc(responses={409: "The offset is past what has come, or the disk is full."}, extensions=_BYTES)
def send_file_bytes(upload_id: str, index: int, query_data: dict[str, int]) -> dict[str, int]:
    """Takes a file's bytes, or any part of them. What came before a connection broke is kept."""
    uploads, offset = station().uploads, query_data["offset"]
    upload = uploads.get(upload_id)
    if index >= len(upload.files) or not (file := upload.files[index]).path:
        raise NotFound(f"The upload needs no file {index}. Send those that have a `url`.")
    uploads.write(upload, file, offset, _body(max(0, file.bytes - offset)))
    return {"received": uploads.received(upload, file)}


@api.post(f"{_UPLOAD}/import")
@api.input(ImportIn)
@api.output(JobOut, status_code=202)
@api.doc(responses={409: "A file has not all come."})
def import_upload(upload_id: str, json_data: dict[str, Any]) -> dict[str, Any]:
    """Makes a mission of a whole upload, and queues its job."""
    _check_back_ends(json_data)
    return describe_job(station().uploads.finish(upload_id, json_data))


@api.delete(_UPLOAD)
@api.output(EmptySchema, status_code=204)
def discard_upload(upload_id: str) -> None:
    """Removes an upload that is not yet imported."""
    station().uploads.discard(upload_id)


def _check_back_ends(options: dict[str, Any]) -> None:
    check_offered(options.get("tracker"), options.get("depth"), station().settings)


def _body(room_bytes: int) -> IO[bytes]:
    request.max_content_length = room_bytes + 1  # At its very limit, a stream refuses the read that finds its end.
    return request.stream


def _describe(upload: Upload) -> dict[str, Any]:
    own = url_for("imports.get_upload", upload_id=upload.id)
    files = [
        {
            **vars(file),
            "received": station().uploads.received(upload, file),
            "url": file.path and f"{own}/files/{index}",
        }
        for index, file in enumerate(upload.files)
    ]
    return {**vars(upload), "files": files}
