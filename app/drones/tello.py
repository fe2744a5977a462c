"""The driver of a Tello, Tello EDU or RoboMaster TT: a state machine on a `Link`."""

import math

from app.drones.h264 import PictureAssembler
from app.drones.interface import Capabilities, DroneState, Link, Manoeuvre
from app.drones.tello_commands import (
    FASTEST_CM_S,
    LONGEST_MOVE_CM,
    SHORTEST_MOVE_CM,
    STOP,
    TAKE_OFF,
    Command,
    command_for,
    explain_refusal,
)
from app.drones.tello_dialogue import Dialogue, Exchange
from app.drones.tello_setup import Setup
from app.drones.tello_state import StateReader
from app.geometry.camera import Camera
from app.messages import Message

TELLO = Capabilities(
    camera=Camera.centred(960, 720, focal_px=920.0),
    camera_tilt_down_rad=math.radians(12),
    range_down=True,
    gimbal=False,
    gps=False,
    shortest_move_m=SHORTEST_MOVE_CM / 100,
    longest_move_m=LONGEST_MOVE_CM / 100,
    top_speed_mps=FASTEST_CM_S / 100,
)

_HOVER = "rc 0 0 0 0"
_KEEP_ALIVE_S = 3.0
_BUSY_KEEP_ALIVE_S = 12.5  # Later than any manoeuvre ends, sooner than the drone lands by itself.
_BETWEEN_MOVES_S = 1.0  # The next move is likely within this, and makes a keep-alive needless.
_COMMAND_GAP_S = 0.1  # A Tello may miss a command that follows another more closely.
_RETRY_PAUSE_S, _RETRY_FOR_S = 0.5, 5.0
_STOP_FOR_S = 3.0
_LIFT_OFF_S = 4.0  # A take-off shows in telemetry within this.
_FRESH_S = 1.0
_LAND_EVERY_S = 1.0
_SINKING_MPS = 0.25
_SHORTEST_LANDING_S = 2.5  # Long enough to see the motor clock tick, if the range has no reading.
_SPIN_DOWN_S = 1.5
_SILENT_LANDING_S = 25.0  # By then a drone that hears nothing has landed by itself.


class TelloDriver:
    capabilities = TELLO

    def __init__(self, link: Link) -> None:
        self._link = link
        self._dialogue = Dialogue(link)
        self._setup = Setup(self._dialogue)
        self._telemetry = StateReader()
        self._pictures = PictureAssembler()
        self.state = DroneState.CONNECTING
        self.failure: str | None = None
        self._since_s = 0.0  # When the manoeuvre, the stop or the landing began.
        self._waiting: Command | None = None  # Begun, and to be sent at `_due_s`.
        self._due_s = 0.0
        self._exchange: Exchange | None = None
        self._takeoff_sent_s = self._busy_s = -math.inf

    def poll(self, now_s: float) -> list[Message]:
        news = self._receive(now_s)
        match self.state:
            case DroneState.CONNECTING:
                self._connect(now_s)
            case DroneState.READY:
                self._setup.keep_streaming(now_s)
                if now_s - self._busy_s >= _BETWEEN_MOVES_S:
                    self._keep_alive(_KEEP_ALIVE_S, now_s)
            case DroneState.BUSY:
                self._busy_s = now_s
                self._send_waiting(now_s)
                self._follow(now_s)
                self._keep_alive(_BUSY_KEEP_ALIVE_S, now_s)
            case DroneState.LANDING:
                self._insist_on_landing(now_s)
        return self._dialogue.take_log() + news

    def begin(self, manoeuvre: Manoeuvre, now_s: float) -> None:
        if self.state is not DroneState.READY:
            raise RuntimeError(f"A manoeuvre cannot begin while the drone is {self.state}")
        try:
            command = command_for(manoeuvre)
        except ValueError as error:
            self.failure = f"A Tello cannot fly this: {error}. Check the planner."
            return
        self._enter(DroneState.BUSY, now_s)
        self._waiting = command
        self._send_waiting(now_s)

    def stop(self, now_s: float) -> None:
        """SDK 1.3 has no `stop`, and no SDK can stop a take-off: these stay BUSY until they end."""
        if self.state is not DroneState.BUSY:
            return
        if self._waiting:
            self._finish()
        elif self._can_interrupt():
            self._since_s = now_s
            self._exchange = self._dialogue.ask(STOP, now_s)

    def land(self, now_s: float) -> None:
        if self.state in (DroneState.LANDING, DroneState.UNREACHABLE):
            return
        interrupt = self._can_interrupt()
        self._enter(DroneState.LANDING, now_s)
        if interrupt:
            self._dialogue.ask(STOP, now_s)
            self._due_s = now_s + STOP.shortest_s
        self._insist_on_landing(now_s)

    def close(self) -> None:
        if self.state is DroneState.READY and not self._telemetry.airborne:
            self._link.send(b"streamoff", self._dialogue.last_sent_s)  # On the ground, video soon overheats it.
        self._link.close()

    def _enter(self, state: DroneState, now_s: float) -> None:
        self._finish()
        self.state, self._since_s, self._due_s = state, now_s, now_s

    def _finish(self, failure: str | None = None) -> None:
        self.state, self.failure = DroneState.READY, failure
        self._waiting = self._exchange = None

    def _can_interrupt(self) -> bool:
        if self._exchange:
            moving = self._exchange.command not in (TAKE_OFF, STOP)
        else:
            moving = self._telemetry.airborne and not self._telemetry.still  # On a command that we have lost track of.
        return moving and self._setup.sdk_version >= 20

    def _receive(self, now_s: float) -> list[Message]:
        news: list[Message] = []
        for datagram in self._link.receive(now_s):
            if datagram.channel == "reply":
                self._dialogue.hear(datagram.data, datagram.stamp_s)
            elif datagram.channel == "video":
                news += self._pictures.add(datagram.data, datagram.stamp_s)
                self._setup.note_video(datagram.stamp_s)
            elif telemetry := self._telemetry.read(datagram.data, datagram.stamp_s):
                news.append(telemetry)
        return news

    def _connect(self, now_s: float) -> None:
        connected = self._setup.connect(now_s, has_telemetry=self._telemetry.newest is not None)
        if connected:
            self._finish()
        elif self._setup.failure:
            self.state, self.failure = DroneState.UNREACHABLE, self._setup.failure

    def _keep_alive(self, period_s: float, now_s: float) -> None:
        if self._telemetry.airborne and now_s - self._dialogue.last_sent_s >= period_s:
            self._dialogue.tell(_HOVER, now_s)

    def _send_waiting(self, now_s: float) -> None:
        if not (self._waiting and self._setup.finish_restart(now_s)):
            return
        if now_s >= max(self._due_s, self._dialogue.last_sent_s + _COMMAND_GAP_S):
            if self._waiting is TAKE_OFF:
                self._takeoff_sent_s = now_s
            self._exchange, self._waiting = self._dialogue.ask(self._waiting, now_s), None

    def _follow(self, now_s: float) -> None:
        if self._exchange is None:
            return
        if self._exchange.command is TAKE_OFF:
            self._follow_takeoff(self._exchange, now_s)
        elif self._exchange.command is STOP:
            self._follow_stop(self._exchange, now_s)
        else:
            self._follow_move(self._exchange, now_s)

    def _is_done(self, exchange: Exchange, now_s: float) -> bool:
        """An `ok` that may be an earlier command's counts only once the drone is seen to have come to rest."""
        at_rest = now_s - exchange.sent_s >= exchange.command.shortest_s and self._telemetry.still
        return exchange.accepted and (not exchange.doubtful or at_rest or exchange.overdue(now_s))

    def _follow_takeoff(self, exchange: Exchange, now_s: float) -> None:
        """Drones have taken off after `error`, so telemetry has the last word."""
        if self._telemetry.airborne:
            if self._is_done(exchange, now_s) or exchange.overdue(now_s):
                self._finish()
        elif exchange.overdue(now_s) or now_s - exchange.reply_s >= _LIFT_OFF_S:
            stayed = "The drone did not take off. Check its battery, its propellers and the Wi-Fi."
            self._finish(explain_refusal(TAKE_OFF.text, str(exchange.reply)) if exchange.refused else stayed)

    def _follow_stop(self, exchange: Exchange, now_s: float) -> None:
        if self._is_done(exchange, now_s):
            self._finish()
        elif now_s - self._since_s >= _STOP_FOR_S:
            self._finish("The drone did not confirm 'stop'. Move the laptop nearer, away from other Wi-Fi.")
        elif exchange.overdue(now_s):
            self._exchange = self._dialogue.ask(STOP, now_s)

    def _follow_move(self, exchange: Exchange, now_s: float) -> None:
        text = exchange.command.text
        # Only a refusal that is surely this move's shows that it was not flown, and may be sent again.
        was_busy = "not joystick" in str(exchange.reply).lower() and not exchange.doubtful
        if self._is_done(exchange, now_s):
            self._finish()
        elif was_busy and now_s - self._since_s < _RETRY_FOR_S:
            self._exchange, self._waiting, self._due_s = None, exchange.command, now_s + _RETRY_PAUSE_S
        elif exchange.refused:
            self._finish(explain_refusal(text, str(exchange.reply)))
        elif exchange.overdue(now_s):
            self._finish(f"The drone did not confirm '{text}'. Move the laptop nearer, away from other Wi-Fi.")

    def _insist_on_landing(self, now_s: float) -> None:
        landing_s, age_s = now_s - self._since_s, self._telemetry.age_s(now_s)
        if self._is_down(now_s):
            self._finish()
        elif min(landing_s, age_s) >= _SILENT_LANDING_S:
            self._finish("The drone fell silent, so its landing was not seen. Go and check that it is down.")
        elif now_s >= self._due_s:
            newest = self._telemetry.newest
            sinking = newest is not None and age_s < _FRESH_S and newest.velocity_mps[2] < -_SINKING_MPS
            asked_lately = landing_s > _LAND_EVERY_S and now_s - self._dialogue.last_sent_s < 3 * _LAND_EVERY_S
            if not (self._is_on_ground() or (sinking and asked_lately)):
                self._exchange = self._dialogue.ask(Command("land"), now_s)
            self._due_s = now_s + _LAND_EVERY_S

    def _is_on_ground(self) -> bool:
        newest = self._telemetry.newest
        telling_s = max(self._since_s + _SHORTEST_LANDING_S, self._takeoff_sent_s + 2 * _LIFT_OFF_S)
        return newest is not None and newest.stamp_s >= telling_s and not newest.airborne

    def _is_down(self, now_s: float) -> bool:
        if self._is_on_ground():
            return now_s - self._telemetry.last_airborne_s >= _SPIN_DOWN_S
        # In a hand, or at a table's edge, the range reads as in flight, but the motors have never run.
        motors_off = self._exchange is not None and "motor stop" in str(self._exchange.reply).lower()
        return motors_off and not self._telemetry.motors_have_run and now_s - self._since_s >= 2 * _LIFT_OFF_S
