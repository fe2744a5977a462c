"""Sends the latest flight's scene over Socket.IO.

Socket.IO queues without limit, so a viewer has one unacknowledged batch in each lane and gets no more
until it answers. Whatever was replaced meanwhile is skipped.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

from flask import request
from flask_socketio import ConnectionRefusedError, SocketIO

from app.errors import MeshpilotError
from app.messages import Order
from app.station.flights.control import CLIENT_LENGTH, SCRIPT
from app.station.flights.scene import Lane, Scene
from app.station.station import Station
from app.web.guard import WRONG_TOKEN, is_token
from app.web.wire import pack, to_wire

_TICK_S = 0.02
_STATE_GAP_S = 0.1  # State changes all the time, and each batch costs the page a redraw.
_ACKNOWLEDGE_WITHIN_S = 30.0
_BATCH_BYTES = 500_000
_BATCH_ENTRIES = 500

_Batch = tuple[int, dict[str, Any] | None]  # The number of its last entry, and what there is to send.
_log = logging.getLogger(__name__)


@dataclass
class _Cursor:
    scene: Scene | None = None
    number: int = 0
    sent_s: float = field(default_factory=time.monotonic)
    gap_s: float = 0.0
    acknowledged: bool = True

    def acknowledge(self, *_: object) -> None:
        self.acknowledged = True


@dataclass(frozen=True)
class _Viewer:
    client: str | None
    cursors: dict[Lane, _Cursor] = field(default_factory=lambda: {lane: _Cursor() for lane in Lane})


class LiveFeed:
    def __init__(self, socketio: SocketIO, station: Station) -> None:
        self._socketio, self._station = socketio, station
        self._viewers: dict[str, _Viewer] = {}
        self._lock = threading.Lock()
        self._sending = False
        socketio.on_event("connect", self._connect)
        socketio.on_event("disconnect", self._disconnect)
        socketio.on_event("hold", self._hold)
        socketio.on_event("land", self._land)
        socketio.on_event("emergency", self._cut_motors)

    def dismiss_viewers(self) -> None:
        for viewer_id in self._viewers.copy():
            self._socketio.server.disconnect(viewer_id)

    def _connect(self, auth: object = None) -> None:
        offered, named = (auth.get("token"), auth.get("client")) if isinstance(auth, dict) else (None, None)
        if not is_token(offered or (request.authorization and request.authorization.token), self._station.token):
            raise ConnectionRefusedError(WRONG_TOKEN)
        viewer = _Viewer(named[:CLIENT_LENGTH] if isinstance(named, str) else None)
        if viewer.client:
            self._station.flights.control.arrive(viewer.client)
        with self._lock:
            self._viewers[_viewer_id()] = viewer
            if not self._sending:
                self._sending = True
                threading.Thread(target=self._send_while_watched, name="live feed", daemon=True).start()

    def _disconnect(self, _reason: object = None) -> None:
        with self._lock:
            viewer = self._viewers.pop(_viewer_id(), None)
        if viewer and viewer.client:
            self._station.flights.control.leave(viewer.client)

    def _hold(self, order: object = None) -> None:
        self._pass_on(Order.HOLD, order)

    def _land(self, order: object = None) -> None:
        """A browser has six HTTP connections to us, which downloads can fill. Its socket is always free."""
        self._pass_on(Order.LAND, order)

    def _cut_motors(self, order: object = None) -> None:
        if isinstance(order, dict) and order.get("drop_confirmed") is True:
            self._pass_on(Order.EMERGENCY, order)

    def _pass_on(self, order: Order, body: object) -> None:
        viewer = self._viewers.get(_viewer_id())
        if viewer and isinstance(body, dict) and isinstance(body.get("mission_id"), int):
            drone = body.get("drone")
            if not isinstance(drone, int | None):
                return
            with suppress(MeshpilotError):  # The same order by REST gets the answer.
                self._station.flights.order(body["mission_id"], order, viewer.client or SCRIPT, drone)

    def _send_while_watched(self) -> None:
        # One thread sends everything, because the parts of two binary packets must not interleave.
        while True:
            time.sleep(_TICK_S)
            with self._lock:
                viewers = list(self._viewers.items())
                self._sending = bool(viewers)
            if not viewers:
                return
            if flight := self._station.flights.latest:
                batch_after = cache(partial(_batch_after, flight.scene))  # Viewers that are in step share one.
                for viewer_id, viewer in viewers:
                    self._serve(viewer_id, viewer.cursors, flight.scene, batch_after)

    def _serve(
        self, viewer_id: str, cursors: dict[Lane, _Cursor], scene: Scene, batch_after: Callable[[Lane, int], _Batch]
    ) -> None:
        # Socket.IO welcomes a viewer some time after `_connect` returns, and no batch may overtake that.
        if not self._socketio.server.manager.is_connected(viewer_id, "/"):
            return
        for lane, cursor in cursors.items():
            waited_s = time.monotonic() - cursor.sent_s
            if not cursor.acknowledged and waited_s > _ACKNOWLEDGE_WITHIN_S:
                self._socketio.server.disconnect(viewer_id)
                return
            if cursor.acknowledged and waited_s >= cursor.gap_s:
                cursor.number, batch = batch_after(lane, cursor.number if cursor.scene is scene else 0)
                cursor.scene = scene
                if batch:
                    cursor.sent_s, cursor.acknowledged = time.monotonic(), False
                    cursor.gap_s = _STATE_GAP_S if lane is Lane.STATE else 0.0
                    self._socketio.emit(lane.value, batch, to=viewer_id, callback=cursor.acknowledge)


def _batch_after(scene: Scene, lane: Lane, number: int) -> _Batch:
    items: list[dict[str, Any]] = []
    size = 0
    for entry in scene.since(lane, number):
        number = entry.number
        try:
            item = to_wire(entry, scene)
        except Exception:  # A user's own planner or tracker may say anything, and the operator must go on seeing.
            _log.exception("A %s of the flight cannot be shown.", type(entry.content).__name__)
            continue
        if item:
            items.append(item)
            size += sum(len(value) for value in item.values() if isinstance(value, bytes))
        if len(items) >= _BATCH_ENTRIES or size >= _BATCH_BYTES:
            break
    return number, pack(scene, items) if items else None


def _viewer_id() -> str:
    return request.sid  # type: ignore[attr-defined]
