"""A whole simulated Tello."""

from dataclasses import replace

from app.drones.interface import Datagram
from app.sim.body.aircraft import SHARE_OF_COMMANDS_LOST, Aircraft
from app.sim.body.airframe import Airframe
from app.sim.body.radio import ONE_WAY_S
from app.sim.body.shutter import Shutter
from app.sim.options import Model, SimOptions
from app.sim.tello.firmware import Firmware
from app.sim.tello.instruments import Instruments
from app.sim.tello.payload import READINGS_PER_S, Payload
from app.sim.tello.replies import Replies
from app.sim.truth import Truth

_TICKS_PER_STATE = 5


class SimulatedTello(Aircraft):
    def __init__(self, truth: Truth, options: SimOptions) -> None:
        options = replace(options, model=Model.EDU, fps=READINGS_PER_S) if options.rig else options
        super().__init__(truth, options)
        unit, scene, faults, seed = truth.unit, truth.scene, self.faults, self._seed
        self._airframe = Airframe(unit, scene, faults, seed)
        self._instruments = Instruments(self._airframe, unit, scene, options, faults, seed)
        self.firmware = Firmware(self._airframe, self._instruments, options, faults)
        self._shutter = Shutter(self._airframe, unit, faults, options.fps, seed)
        self._payload = Payload(self._airframe, scene, faults, seed) if options.rig else None
        self._replies = Replies(faults)
        self._note_place()

    def receive(self, now_s: float) -> list[Datagram]:
        return self._radio.deliver(now_s, self._shutter.stream if self.firmware.streaming else None)

    def _tick(self) -> None:
        if self._instruments.switched_off:
            self._airframe.cut_motors()
            self._uplink.clear()
            return
        self._instruments.tick()
        if shot := self._film(self.firmware.streaming):
            self._shots.append(self._payload.complete(shot) if self._payload else shot)
        self._run_firmware()

    def _run_firmware(self) -> None:
        now_s, ended = self._airframe.time_s, self.firmware.tick()
        replies = [] if ended is None else self._replies.after_motion(ended)
        for data in self._arrivals():
            replies += self._obey(data.decode("ascii", "replace"))
        if self.firmware.in_sdk_mode:
            replies += self._replies.out_of_turn()
        for reply in replies:
            self._radio.post("reply", [reply], now_s + ONE_WAY_S)
        if self.firmware.in_sdk_mode and self._ticks % _TICKS_PER_STATE == 0:
            self._radio.post("state", [self._instruments.state_line().encode()], now_s + ONE_WAY_S)

    def _obey(self, command: str) -> list[bytes]:
        was_streaming = self.firmware.streaming
        if self.faults.strikes("lost-command", SHARE_OF_COMMANDS_LOST):
            return []
        reply = self.firmware.hear(command)
        if self.firmware.streaming and not was_streaming:
            self._shutter.start_stream()
        return self._replies.at_once(command, reply) if self.firmware.in_sdk_mode or reply else []
