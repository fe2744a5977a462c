"""Sends the latest flight's scene over Socket.IO.

Socket.IO queues without limit, so a viewer has one unacknowledged batch in each lane and gets no more
until it answers. Whatever was replaced meanwhile is skipped.
"""

import math
import threading
import time
from dataclasses import dataclass
from typing import Any

from flask import request
from flask_socketio import ConnectionRefusedError, SocketIO

from app.station.scene import Lane, Scene
from app.station.station import Station
from app.web.guard import WRONG_TOKEN, is_token
from app.web.wire import pack, to_wire

_TICK_S = 0.02
_STATE_GAP_S = 0.1  # State changes all the time, and each batch costs the page a redraw.
_ACKNOWLEDGE_WITHIN_S = 30.0
_BATCH_BYTES = 500_000
_BATCH_ENTRIES = 500


@dataclass
class _Cursor:
    scene: Scene | None = None
    number: int = 0
    sent_s: float = -math.inf
    acknowledged: bool = True

    def acknowledge(self, *_: object) -> None:
        self.acknowledged = True

    def take_batch(self, scene: Scene, lane: Lane) -> list[dict[str, Any]]:
        if scene is not self.scene:
            self.scene, self.number = scene, 0
        batch: list[dict[str, Any]] = []
        size = 0
        for entry in scene.since(lane, self.number):
            self.number = entry.number
            if item := to_wire(entry, scene):
                batch.append(item)
                size += sum(len(value) for value in item.values() if isinstance(value, bytes))
            if len(batch) >= _BATCH_ENTRIES or size >= _BATCH_BYTES:
                break
        return batch


class LiveFeed:
    def __init__(self, socketio: SocketIO, station: Station) -> None:
        self._socketio, self._station = socketio, station
        self._viewers: dict[str, dict[Lane, _Cursor]] = {}
        self._lock = threading.Lock()
        self._sending = False
        socketio.on_event("connect", self._connect)
        socketio.on_event("disconnect", self._disconnect)

    def _connect(self, auth: object = None) -> None:
        offered = auth.get("token") if isinstance(auth, dict) else None
        if not is_token(offered or (request.authorization and request.authorization.token), self._station.token):
            raise ConnectionRefusedError(WRONG_TOKEN)
        with self._lock:
            self._viewers[_viewer_id()] = {lane: _Cursor() for lane in Lane}
            if not self._sending:
                self._sending = True
                threading.Thread(target=self._send_while_watched, name="live feed", daemon=True).start()

    def _disconnect(self, _reason: object = None) -> None:
        with self._lock:
            self._viewers.pop(_viewer_id(), None)

    def _send_while_watched(self) -> None:
        # One thread sends everything, because the parts of two binary packets must not interleave.
        while True:
            with self._lock:
                viewers = list(self._viewers.items())
                self._sending = bool(viewers)
            if not viewers:
                return
            time.sleep(_TICK_S)
            if flight := self._station.flights.latest:
                for viewer_id, cursors in viewers:
                    self._serve(viewer_id, cursors, flight.scene)

    def _serve(self, viewer_id: str, cursors: dict[Lane, _Cursor], scene: Scene) -> None:
        for lane, cursor in cursors.items():
            waited_s = time.monotonic() - cursor.sent_s
            if not cursor.acknowledged:
                if waited_s > _ACKNOWLEDGE_WITHIN_S:
                    self._socketio.server.disconnect(viewer_id)
                    return
            elif (lane is not Lane.STATE or waited_s >= _STATE_GAP_S) and (batch := cursor.take_batch(scene, lane)):
                cursor.sent_s, cursor.acknowledged = time.monotonic(), False
                self._socketio.emit(lane.value, pack(scene, batch), to=viewer_id, callback=cursor.acknowledge)


def _viewer_id() -> str:
    return request.sid  # type: ignore[attr-defined]
