"""The way from the drone to its client, and the faults that lose, delay or garble what is on it."""

import heapq
import itertools
import math
import re
import zlib
from typing import Literal, NamedTuple

from app.drones.interface import Datagram
from app.sim.faults.schedule import Schedule
from app.sim.shot import Flaw, Shot
from app.sim.tello.payload import RigShot
from app.sim.truth import TruePicture

Channel = Literal["reply", "state", "video"]

ONE_WAY_S = 0.008  # With the wait for the next tick, a round trip takes about 25 ms.
DATAGRAM_BYTES = 1460
_PARTS = {"reply": "replies", "state": "telemetry", "video": "video"}
_DELAYS_S = {"reply": 3.0, "state": 1.5, "video": 2.0}
_SLOW_INTERVAL_S, _LONGEST_QUEUE_S = 1.0, 5.0
_INTERMITTENT_GAPS_S, _INTERMITTENT_CYCLE_S = ((0.0, 1.2), (3.5, 3.9), (5.5, 8.0)), 11.0
_STATE_GAP_S, _STATE_GAP_EVERY_S = 0.3, 2.3  # Three lines go missing, so 0.4 s pass between two.
_LOSS_SHARES = 0.01, 0.05
_MISSED_AT_JOINING = 8  # Pictures.
_KEY_UNITS = 5, 7  # A key picture's slice, and the parameters that come before it.
_SPARED_BYTES = 8  # Of a garbled video datagram, so that the stream still has its shape.


class _Parcel(NamedTuple):
    due_s: float
    number: int
    channel: Channel
    units: list[bytes]
    shot: Shot | None


class Radio:
    def __init__(self, faults: Schedule, pictures: list[TruePicture], whole_pictures: bool) -> None:
        """With `whole_pictures` each is one datagram, as if put together again, and is lost if any piece of it is."""
        self._faults, self._pictures, self._whole_pictures = faults, pictures, whole_pictures
        self._parcels: list[_Parcel] = []
        self._numbers = itertools.count()
        self._last_due_s = dict.fromkeys(_PARTS, -math.inf)
        self._loss_share = faults.chance.uniform(*_LOSS_SHARES)
        self._stream, self._pictures_in_stream = -1, 0
        self._is_smeared = False

    @property
    def next_due_s(self) -> float:
        return self._parcels[0].due_s if self._parcels else math.inf

    def post(self, channel: Channel, units: list[bytes], due_s: float, shot: Shot | None = None) -> None:
        """Each channel keeps its order, so the end of a delay comes as a burst."""
        last_due_s = self._last_due_s[channel]
        if self._acts(channel, "delayed", due_s):
            due_s += _DELAYS_S[channel]
        if channel != "video" and self._acts(channel, "slow", due_s):
            wait_s = last_due_s + _SLOW_INTERVAL_S - due_s
            if wait_s > (_LONGEST_QUEUE_S if channel == "reply" else 1e-6):  # Replies queue up; state is dropped.
                return
            due_s += max(wait_s, 0.0)
        due_s = self._last_due_s[channel] = max(due_s, last_due_s)
        heapq.heappush(self._parcels, _Parcel(due_s, next(self._numbers), channel, units, shot))

    def deliver(self, now_s: float, live_stream: int | None) -> list[Datagram]:
        """Pictures of any stream but the live one never leave."""
        datagrams = []
        while self._parcels and self._parcels[0].due_s <= now_s:
            parcel = heapq.heappop(self._parcels)
            if parcel.shot is None:
                pieces = self._carry_text(parcel)
            else:
                pieces = self._carry_picture(parcel, parcel.shot) if parcel.shot.stream == live_stream else []
            datagrams += [Datagram(parcel.channel, piece, parcel.due_s) for piece in pieces]
        return datagrams

    def _acts(self, channel: Channel, kind: str, time_s: float) -> bool:
        return self._faults.age_s(f"{_PARTS[channel]}-{kind}", time_s) is not None

    def _is_cut_off(self, parcel: _Parcel) -> bool:
        if (age_s := self._faults.age_s(f"{_PARTS[parcel.channel]}-intermittent", parcel.due_s)) is not None and any(
            start_s <= age_s % _INTERMITTENT_CYCLE_S < end_s for start_s, end_s in _INTERMITTENT_GAPS_S
        ):
            return True
        return self._faults.age_s("link-outage", parcel.due_s) is not None

    def _carry_text(self, parcel: _Parcel) -> list[bytes]:
        faults, channel, due_s, text = self._faults, parcel.channel, parcel.due_s, parcel.units[0]
        if self._is_cut_off(parcel) or self._acts(channel, "off", due_s):
            return []
        if self._acts(channel, "garbage", due_s):
            return [self._garbled(text)]
        if channel == "state":
            if (age_s := faults.age_s("state-gaps", due_s)) is not None and age_s % _STATE_GAP_EVERY_S < _STATE_GAP_S:
                return []
            if faults.age_s("state-cut", due_s) is not None and faults.chance.random() < 0.2:
                return [text[: faults.chance.randrange(1, len(text) - 3)]]
        return [text]

    def _garbled(self, text: bytes) -> bytes:
        """Noise, or the same letters shuffled, or the same form with absurd numbers."""
        chance = self._faults.chance
        absurd = re.sub(rb"\d+", lambda _: b"%d" % chance.randrange(1000, 99999), text)
        shuffled = bytes(chance.sample(text + b"#?", len(text) + 2))
        return chance.choice([chance.randbytes(len(text) + 2), shuffled, shuffled if absurd == text else absurd])

    def _carry_picture(self, parcel: _Parcel, shot: Shot) -> list[bytes]:
        whole = [unit[at : at + DATAGRAM_BYTES] for unit in parcel.units for at in range(0, len(unit), DATAGRAM_BYTES)]
        pieces = self._surviving(whole, parcel, shot.stream)
        is_key = whole[0][4] & 0x1F in _KEY_UNITS or isinstance(shot, RigShot)  # A reading needs no earlier one.
        self._is_smeared = pieces != whole or (self._is_smeared and not is_key)
        if self._whole_pictures:
            pieces = [b"".join(pieces)] if len(pieces) == len(whole) else []
        if pieces:
            flaws = shot.flaws | Flaw.DAMAGED if self._is_smeared else shot.flaws
            times_s, crc32 = (shot.time_s, parcel.due_s), zlib.crc32(b"".join(whole))
            person_m = None if shot.person is None else (shot.person.x_m, shot.person.y_m)
            self._pictures.append(
                TruePicture(shot.stream, *times_s, crc32, shot.mission_from_camera, flaws, shot.glare, person_m)
            )
        return pieces

    def _surviving(self, pieces: list[bytes], parcel: _Parcel, stream: int) -> list[bytes]:
        faults, chance = self._faults, self._faults.chance
        self._pictures_in_stream = self._pictures_in_stream + 1 if stream == self._stream else 1
        self._stream = stream
        is_early = self._pictures_in_stream <= _MISSED_AT_JOINING
        if self._is_cut_off(parcel) or (is_early and faults.age_s("video-midstream", parcel.due_s) is not None):
            return []
        if faults.age_s("video-loss", parcel.due_s) is not None:
            pieces = [piece for piece in pieces if chance.random() >= self._loss_share]
        if self._acts("video", "garbage", parcel.due_s):
            pieces = [piece[:_SPARED_BYTES] + chance.randbytes(len(piece))[_SPARED_BYTES:] for piece in pieces]
        return pieces
