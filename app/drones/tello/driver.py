"""The driver of a Tello, Tello EDU or RoboMaster TT: a state machine on a `Link`."""

import math

from app.drones.h264 import PictureAssembler
from app.drones.interface import CENTRED, Capabilities, DroneState, Failsafe, Link, Manoeuvre, RangeAhead, Sticks
from app.drones.tello.commands import (
    FASTEST_CM_S,
    LONGEST_MOVE_CM,
    SHORTEST_MOVE_CM,
    STICK_STEPS,
    STOP,
    TAKE_OFF,
    Command,
    command_for,
    explain_refusal,
)
from app.drones.tello.dialogue import Dialogue, Exchange
from app.drones.tello.handshake import Setup
from app.drones.tello.landing import LIFT_OFF_S, Landing
from app.drones.tello.motor_cut import MotorCut
from app.drones.tello.state import StateReader
from app.drones.tello.sticks import StickSender
from app.geometry.camera import Camera
from app.messages import Message

TELLO = Capabilities(
    camera=Camera.centred(960, 720, focal_px=920.0),
    camera_tilt_down_rad=math.radians(12),
    gimbal=False,
    gps=False,
    shortest_move_m=SHORTEST_MOVE_CM / 100,
    longest_move_m=LONGEST_MOVE_CM / 100,
    top_speed_mps=FASTEST_CM_S / 100,
    stick_steps=STICK_STEPS,
    stick_hold_s=15.0,
)

_BUSY_KEEP_ALIVE_S = 12.5  # Later than any manoeuvre ends, sooner than the drone lands by itself.
_BETWEEN_MOVES_S = 1.0  # The next move is likely within this, and makes a keep-alive needless.
COMMAND_GAP_S = 0.1  # A Tello may miss a command that follows another more closely.
_RETRY_PAUSE_S, _RETRY_FOR_S = 0.5, 5.0
_STOP_FOR_S = 3.0
_AT_REST_S = 0.8
_FRESH_S = 0.5


class TelloDriver:
    capabilities = TELLO
    failsafe = Failsafe("land", TELLO.stick_hold_s)

    def __init__(self, link: Link, ports: tuple[int, int] | None = None) -> None:
        """`ports` are this computer's, for telemetry and video."""
        self._link = link
        self._dialogue = Dialogue(link)
        self._setup = Setup(self._dialogue, ports)
        self._telemetry = StateReader()
        self._sticks = StickSender(self._dialogue, self.capabilities.stick_hold_s)
        self._pictures = PictureAssembler()
        self.state = DroneState.CONNECTING
        self.failure: str | None = None
        self._since_s = 0.0  # When the manoeuvre or the stop began.
        self._waiting: Command | None = None  # Begun, and to be sent at `_due_s`.
        self._due_s = 0.0
        self._exchange: Exchange | None = None
        self._landing: Landing | MotorCut | None = None
        self._takeoff_sent_s = self._busy_s = -math.inf
        self._flying = False  # From take-off to landing, whatever faulty telemetry says between.

    @property
    def under_way(self) -> bool:
        return self._exchange is not None and self._exchange.command is not STOP and not self._exchange.refused

    @property
    def range_ahead(self) -> RangeAhead | None:
        return self._dialogue.range_finder.newest

    def poll(self, now_s: float) -> list[Message]:
        news = self._receive(now_s)
        match self.state:
            case DroneState.CONNECTING:
                self._connect(now_s)
            case DroneState.READY:
                self._setup.keep_streaming(now_s)
                if (self._flying or self._telemetry.airborne) and now_s - self._busy_s >= _BETWEEN_MOVES_S:
                    self._sticks.repeat(now_s)
                self._look_ahead(now_s)
            case DroneState.BUSY:
                self._busy_s = now_s
                self._send_waiting(now_s)
                self._follow(now_s)
                if self._flying and now_s - self._dialogue.commanded_s >= _BUSY_KEEP_ALIVE_S:
                    self._sticks.send(now_s)
                self._look_ahead(now_s)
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
        self._sticks.set(CENTRED, now_s)
        self._enter(DroneState.BUSY, now_s)
        self._waiting = command
        self._send_waiting(now_s)

    def steer(self, sticks: Sticks, now_s: float) -> None:
        if self.state is not DroneState.READY:
            raise RuntimeError(f"The sticks cannot be used while the drone is {self.state}")
        self._sticks.set(sticks, now_s)

    def aim_camera(self, down_rad: float, now_s: float) -> None:
        """Its camera is fixed."""

    def stop(self, now_s: float) -> None:
        """SDK 1.3 has no `stop`, and no SDK can stop a take-off: these stay BUSY until they end."""
        if self.state not in (DroneState.BUSY, DroneState.READY):
            return
        self._sticks.set(CENTRED, now_s)
        if self._waiting:
            self._finish()
        elif self._can_interrupt():
            self._enter(DroneState.BUSY, now_s)
            self._exchange = self._dialogue.ask(STOP, now_s)

    def land(self, now_s: float) -> None:
        if self.state in (DroneState.LANDING, DroneState.UNREACHABLE):
            return
        if self._can_interrupt():
            self._dialogue.ask(STOP, now_s)
        self._enter(DroneState.LANDING, now_s)
        self._landing = Landing(self._dialogue, self._telemetry, self._sticks, self._takeoff_sent_s, now_s)
        self._insist_on_landing(now_s)

    def cut_motors(self, now_s: float) -> None:
        self._enter(DroneState.LANDING, now_s)
        self._landing = MotorCut(self._dialogue, self._telemetry, now_s)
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
            moving = self._telemetry.airborne and not self._telemetry.still  # On the sticks, or on a lost command.
        return moving and self._setup.sdk_version >= 20

    def _receive(self, now_s: float) -> list[Message]:
        news: list[Message] = []
        for datagram in self._link.receive(now_s):
            if datagram.channel == "reply":
                self._dialogue.hear(datagram.data, datagram.stamp_s)
            elif datagram.channel == "video":
                news += self._hear_stream(datagram.data, datagram.stamp_s)
                self._setup.note_video(datagram.stamp_s)
            elif telemetry := self._telemetry.read(datagram.data, datagram.stamp_s):
                news.append(telemetry)
        return news

    def _hear_stream(self, data: bytes, stamp_s: float) -> list[Message]:
        return [*self._pictures.add(data, stamp_s)]

    def _connect(self, now_s: float) -> None:
        connected = self._setup.connect(now_s, has_telemetry=self._telemetry.newest is not None)
        if connected:
            self._finish()
        elif self._setup.failure:
            self.state, self.failure = DroneState.UNREACHABLE, self._setup.failure

    def _look_ahead(self, now_s: float) -> None:
        """Not while the link is in doubt: a query that got through might make the drone hold its sticks longer."""
        in_the_way = self._waiting is not None or now_s < self._dialogue.last_sent_s + COMMAND_GAP_S - 1e-6
        taking_off = self._exchange is not None and self._exchange.command is TAKE_OFF
        if in_the_way or taking_off or not self._telemetry.airborne or self._telemetry.age_s(now_s) > _FRESH_S:
            return
        if question := self._dialogue.range_finder.question(now_s):
            self._dialogue.tell(question, now_s)

    def _send_waiting(self, now_s: float) -> None:
        if not (self._waiting and self._setup.finish_restart(now_s)):
            return
        if now_s >= max(self._due_s, self._dialogue.last_sent_s + COMMAND_GAP_S - 1e-6):
            if self._waiting is TAKE_OFF:
                self._takeoff_sent_s, self._flying = now_s, True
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

    def _was_seen_flown(self, exchange: Exchange, now_s: float) -> bool:
        """With no reply, a drone that set off and has come to rest in due time has done as it was told."""
        moved_s, fresh = self._telemetry.moved_s, self._telemetry.age_s(now_s) < _FRESH_S
        in_due_time = moved_s - exchange.sent_s >= exchange.command.shortest_s / 2
        return exchange.reply is None and fresh and in_due_time and now_s - moved_s >= _AT_REST_S

    def _follow_takeoff(self, exchange: Exchange, now_s: float) -> None:
        """Drones have taken off after `error`, so telemetry has the last word."""
        if self._telemetry.airborne:
            if self._is_done(exchange, now_s) or exchange.overdue(now_s):
                self._finish()
        elif self._was_not_heard(exchange, now_s):
            self._exchange, self._waiting = None, TAKE_OFF
        elif exchange.overdue(now_s) or now_s - exchange.reply_s >= LIFT_OFF_S:
            stayed = "The drone did not take off. Check its battery, its propellers and the Wi-Fi."
            self._finish(explain_refusal(TAKE_OFF.text, str(exchange.reply)) if exchange.refused else stayed)

    def _was_not_heard(self, takeoff: Exchange, now_s: float) -> bool:
        idle = self._telemetry.age_s(now_s) < _FRESH_S and not self._telemetry.motors_have_run
        return takeoff.reply is None and idle and takeoff.sent_s + LIFT_OFF_S < now_s < self._since_s + 3 * LIFT_OFF_S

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
        if self._is_done(exchange, now_s) or self._was_seen_flown(exchange, now_s):
            self._finish()
        elif was_busy and now_s - self._since_s < _RETRY_FOR_S:
            self._exchange, self._waiting, self._due_s = None, exchange.command, now_s + _RETRY_PAUSE_S
        elif exchange.refused:
            self._finish(explain_refusal(text, str(exchange.reply)))
        elif exchange.overdue(now_s):
            self._finish(f"The drone did not confirm '{text}'. Move the laptop nearer, away from other Wi-Fi.")

    def _insist_on_landing(self, now_s: float) -> None:
        if self._landing and self._landing.insist(now_s):
            self._finish(self._landing.failure)
            self._flying = False
