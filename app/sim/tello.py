"""A whole simulated Tello, with no socket, clock or renderer: datagrams and the time in, datagrams and shots out."""

import heapq
import itertools
import zlib
from collections import deque
from dataclasses import dataclass, field
from typing import Literal

from app.drones.interface import Datagram
from app.geometry.pose import Pose
from app.sim.airframe import TICK_S, Airframe, Phase
from app.sim.firmware import Firmware
from app.sim.instruments import Instruments
from app.sim.options import SimOptions, Spell
from app.sim.shot import Shot, carried, velocity_between
from app.sim.truth import TruePicture, Truth

_ONE_WAY_S = 0.008  # With the wait for the next tick, a round trip takes about 25 ms.
_TICKS_PER_STATE = 5
_DATAGRAM_BYTES = 1460


@dataclass(frozen=True, order=True)
class _Parcel:
    due_s: float
    number: int
    channel: Literal["reply", "state", "video"] = field(compare=False)
    units: list[bytes] = field(compare=False)
    shot: Shot | None = field(compare=False)


class SimulatedTello:
    """Times count from power-on. Every datagram passes `send` or `receive`, which is where the link's faults act."""

    def __init__(self, scene: str, seed: int, options: SimOptions) -> None:
        self.truth = Truth(scene, seed)
        self.options, self._unit = options, self.truth.unit
        self._airframe = Airframe(self._unit, self.truth.scene, seed)
        self._instruments = Instruments(self._airframe, self._unit, self.truth.scene, options, seed)
        self.firmware = Firmware(self._airframe, self._instruments, options.model)
        self._commands: deque[tuple[float, bytes]] = deque()
        self._parcels: list[_Parcel] = []
        self._numbers = itertools.count()
        self._ticks = 0
        self._stream = -1
        self._next_shot_s = 0.0
        self._shots: list[Shot] = []
        self._note_place()

    @property
    def next_event_s(self) -> float:
        next_tick_s = self._airframe.time_s + TICK_S
        return min(next_tick_s, self._parcels[0].due_s) if self._parcels else next_tick_s

    def send(self, data: bytes, now_s: float) -> None:
        if not _during(self.options.link_outage, now_s):
            self._commands.append((now_s + _ONE_WAY_S, data))

    def advance(self, now_s: float) -> list[Shot]:
        """Flies on until now. Each shot is to be drawn and handed to `transmit`, or dropped."""
        while self._airframe.time_s + TICK_S <= now_s:
            self._tick()
        shots, self._shots = self._shots, []
        return shots

    def transmit(self, shot: Shot, units: list[bytes]) -> None:
        """Queues a picture's NAL units, which leave when the video's lag is over."""
        self._post(max(shot.time_s + self._unit.video_lag_s, self._airframe.time_s), "video", units, shot)

    def receive(self, now_s: float) -> list[Datagram]:
        datagrams = []
        while self._parcels and self._parcels[0].due_s <= now_s:
            parcel = heapq.heappop(self._parcels)
            if self._gets_through(parcel):
                self._note_picture(parcel)
                datagrams += [
                    Datagram(parcel.channel, unit[start : start + _DATAGRAM_BYTES], parcel.due_s)
                    for unit in parcel.units
                    for start in range(0, len(unit), _DATAGRAM_BYTES)
                ]
        return datagrams

    def _tick(self) -> None:
        self._ticks += 1
        before = self._airframe.mission_from_camera() if self._shot_is_due() else None
        self._airframe.tick()
        if self._instruments.switched_off:
            self._airframe.cut_motors()
            self._commands.clear()
        else:
            self._instruments.tick()
            if before is not None:
                self._expose(before, self._airframe.mission_from_camera())
            self._run_firmware()
        self._note_place()

    def _run_firmware(self) -> None:
        now_s, was_streaming = self._airframe.time_s, self.firmware.streaming
        self._reply(self.firmware.tick())
        while self._commands and self._commands[0][0] <= now_s:
            self._reply(self.firmware.hear(self._commands.popleft()[1].decode("ascii", "replace")))
            if self.firmware.streaming and not was_streaming:
                self._stream, self._next_shot_s = self._stream + 1, now_s
            was_streaming = self.firmware.streaming
        if self.firmware.in_sdk_mode and self._ticks % _TICKS_PER_STATE == 0:
            self._post(now_s + _ONE_WAY_S, "state", [self._instruments.state_line().encode()])

    def _shot_is_due(self) -> bool:
        return self.firmware.streaming and self._next_shot_s < self._airframe.time_s + TICK_S

    def _expose(self, before: Pose, after: Pose) -> None:
        """Takes the picture that falls between the last tick and this one."""
        time_s = self._next_shot_s
        self._next_shot_s += 1 / self.options.fps
        if not _during(self.options.video_stall, time_s):
            velocity = velocity_between(before, after, TICK_S)
            pose = carried(after, velocity, time_s - self._airframe.time_s)
            self._shots.append(Shot(self._stream, time_s, pose, velocity))

    def _reply(self, text: str | None) -> None:
        if text is not None:
            self._post(self._airframe.time_s + _ONE_WAY_S, "reply", [text.encode("ascii", "replace")])

    def _post(
        self, due_s: float, channel: Literal["reply", "state", "video"], units: list[bytes], shot: Shot | None = None
    ) -> None:
        heapq.heappush(self._parcels, _Parcel(due_s, next(self._numbers), channel, units, shot))

    def _gets_through(self, parcel: _Parcel) -> bool:
        stopped = parcel.shot is not None and (parcel.shot.stream != self._stream or not self.firmware.streaming)
        return not stopped and not _during(self.options.link_outage, parcel.due_s)

    def _note_picture(self, parcel: _Parcel) -> None:
        if (shot := parcel.shot) is not None:
            crc32 = zlib.crc32(b"".join(parcel.units))
            self.truth.pictures.append(
                TruePicture(shot.stream, shot.time_s, parcel.due_s, crc32, shot.mission_from_camera)
            )

    def _note_place(self) -> None:
        truth, airframe = self.truth, self._airframe
        if self._ticks % _TICKS_PER_STATE == 0:
            truth.track.append([airframe.time_s, *airframe.place.tolist()])
        if airframe.phase is not Phase.GROUNDED:
            truth.takeoff_s, truth.landed_s = truth.takeoff_s or airframe.time_s, None
        elif truth.takeoff_s is not None:
            truth.landed_s = truth.landed_s or airframe.time_s


def _during(spell: Spell | None, time_s: float) -> bool:
    return spell is not None and time_s in spell
