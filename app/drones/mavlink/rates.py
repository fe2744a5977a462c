"""Asks for the messages that we need, and again if they slacken: another station on the link can undo a request."""

import math
from collections import Counter

from pymavlink.dialects.v20 import common as mav

from app.drones.mavlink.commands import Command, Commands, Exchange
from app.drones.mavlink.transport.wire import Wire

_RATES_HZ = {
    "GLOBAL_POSITION_INT": 10,
    "ATTITUDE": 20,
    "GPS_RAW_INT": 2,
    "SYS_STATUS": 1,
    "EXTENDED_SYS_STATE": 2,
    "HEARTBEAT": 4,  # It is what shows a takeover.
    "LOCAL_POSITION_NED": 10,
    "DISTANCE_SENSOR": 10,
    "GIMBAL_DEVICE_ATTITUDE_STATUS": 10,
}
_NEEDED = tuple(_RATES_HZ)[:4]
_OLD_STREAMS_HZ = {
    mav.MAV_DATA_STREAM_POSITION: 10,
    mav.MAV_DATA_STREAM_EXTRA1: 10,
    mav.MAV_DATA_STREAM_EXTENDED_STATUS: 2,
}
_CHECK_EVERY_S, _LONGEST_PAUSE_S = 2.0, 16.0
_ENOUGH = 0.45  # Of the rate that was asked for.


class Rates:
    def __init__(self, wire: Wire, commands: Commands) -> None:
        self._wire, self._commands = wire, commands
        self._queue = list(_RATES_HZ)
        self._exchange: Exchange | None = None
        self._counts: Counter[str] = Counter()
        self._expected = set(_NEEDED)  # And any other that it has shown it can send.
        self._since_s, self._pause_s = math.inf, _CHECK_EVERY_S

    def count(self, kind: str) -> None:
        self._counts[kind] += 1

    def keep_up(self, now_s: float) -> None:
        if self._exchange:
            if self._exchange.ended_s is None:
                return
            if self._exchange.failed and len(self._queue) == len(_RATES_HZ) - 1:
                self._ask_the_old_way(now_s)
            self._exchange, self._since_s, self._counts = None, now_s, Counter()
        if not self._queue and now_s - self._since_s >= self._pause_s:
            self._check(now_s)
        if self._queue:
            kind = self._queue.pop(0)
            params = getattr(mav, f"MAVLINK_MSG_ID_{kind}"), 1e6 / _RATES_HZ[kind]
            command = Command(f"{kind} at {_RATES_HZ[kind]} Hz", mav.MAV_CMD_SET_MESSAGE_INTERVAL, params)
            self._exchange = self._commands.ask(command, now_s)

    def _check(self, now_s: float) -> None:
        """A link that cannot carry more is asked less and less often."""
        span_s = now_s - self._since_s
        flowing = {kind for kind, rate_hz in _RATES_HZ.items() if self._counts[kind] >= _ENOUGH * rate_hz * span_s}
        self._expected |= flowing
        if flowing < self._expected:
            self._queue, self._pause_s = list(_RATES_HZ), min(2 * self._pause_s, _LONGEST_PAUSE_S)
        else:
            self._pause_s = _CHECK_EVERY_S
        self._since_s, self._counts = now_s, Counter()

    def _ask_the_old_way(self, now_s: float) -> None:
        for stream, rate_hz in _OLD_STREAMS_HZ.items():
            self._wire.send(mav.MAVLink_request_data_stream_message(*self._wire.target, stream, rate_hz, 1), now_s)
