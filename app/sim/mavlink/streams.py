"""Which reports are sent, and how often."""

import math

from app.sim.body.motion import TICK_S
from app.sim.faults.schedule import Schedule
from app.sim.mavlink.reports import Report
from app.sim.mavlink.wire import AUTOPILOT, GIMBAL, Command, Message, Wire, mav

STREAM_COMMANDS = mav.MAV_CMD_SET_MESSAGE_INTERVAL, mav.MAV_CMD_REQUEST_MESSAGE
_HEARTBEAT, _GIMBAL_ATTITUDE = mav.MAVLINK_MSG_ID_HEARTBEAT, mav.MAVLINK_MSG_ID_GIMBAL_DEVICE_ATTITUDE_STATUS
_UNASKED_S = {  # The intervals until others are asked for.
    mav.MAV_AUTOPILOT_ARDUPILOTMEGA: {_HEARTBEAT: 1.0},
    mav.MAV_AUTOPILOT_PX4: {
        _HEARTBEAT: 1.0,
        mav.MAVLINK_MSG_ID_SYS_STATUS: 1.0,
        mav.MAVLINK_MSG_ID_EXTENDED_SYS_STATE: 1.0,
        mav.MAVLINK_MSG_ID_GPS_RAW_INT: 1.0,
        mav.MAVLINK_MSG_ID_GLOBAL_POSITION_INT: 0.5,
        mav.MAVLINK_MSG_ID_ATTITUDE: 0.5,
        mav.MAVLINK_MSG_ID_HOME_POSITION: 2.0,
    },
}


class Streams:
    def __init__(self, reports: dict[int, Report], kind: int, wire: Wire, faults: Schedule) -> None:
        self._reports, self._unasked_s, self._wire, self._faults = reports, _UNASKED_S[kind], wire, faults
        self._senders = {_GIMBAL_ATTITUDE: GIMBAL} if kind == mav.MAV_AUTOPILOT_PX4 else {}  # PX4 only passes it on.
        self._intervals_s = dict(self._unasked_s)
        self._due_s = dict.fromkeys(self._unasked_s, 0.0)
        self._next_s = 0.0
        self._was_reset = False
        self._last: dict[int, Message | None] = {}

    def obey(self, command: Command) -> int:
        _, wanted, interval_us, *_ = command.params
        if wanted not in self._reports:
            return mav.MAV_RESULT_DENIED
        if command.number == mav.MAV_CMD_REQUEST_MESSAGE:
            return mav.MAV_RESULT_ACCEPTED if self.send(int(wanted)) else mav.MAV_RESULT_FAILED
        interval_s = self._unasked_s.get(int(wanted), -1.0) if interval_us == 0 else interval_us / 1e6
        self._set_interval(int(wanted), max(interval_s, TICK_S) if interval_s > 0 else math.inf)
        return mav.MAV_RESULT_ACCEPTED

    def tick(self, now_s: float) -> None:
        if now_s < self._next_s:
            return
        if not self._was_reset and "rates-reset" in self._faults:
            self._was_reset = True
            for number in self._intervals_s:
                self._set_interval(number, self._unasked_s.get(number, math.inf))
        for number, due_s in self._due_s.items():
            if due_s <= now_s:
                self._due_s[number] = due_s + self._intervals_s[number]
                self.send(number)
        self._next_s = min(self._due_s.values())

    def send(self, number: int) -> bool:
        """False if there is nothing to tell yet."""
        if number == _HEARTBEAT or number not in self._last or "telemetry-stuck" not in self._faults:
            self._last[number] = self._reports[number]()
        if (message := self._last[number]) is not None:
            self._wire.say(message, self._senders.get(number, AUTOPILOT))
        return message is not None

    def _set_interval(self, number: int, interval_s: float) -> None:
        """Reports keep to one beat, so that those which are due together share a datagram."""
        self._intervals_s[number], self._next_s = interval_s, 0.0
        beats = math.ceil(self._faults.now_s / interval_s)
        self._due_s[number] = beats * interval_s - TICK_S / 2 if math.isfinite(interval_s) else math.inf
