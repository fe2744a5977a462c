"""A simulated MAVLink drone's sockets."""

from app.drones.interface import Datagram
from app.sim.body.aircraft import Aircraft
from app.sim.links.outlets import HOST, Outlet, Peer, Ports
from app.sim.mavlink.drone import SimulatedCopter, VideoAddress
from app.sim.mavlink.rtp import Packetiser
from app.sim.mavlink.rtsp import RtspServer
from app.sim.mavlink.wire import mav

_PEER_KEPT_S = 10.0


class MavlinkOutlet(Outlet):
    """As a router does, it sends all to everyone who has spoken lately, and goes on with the last of them."""

    def __init__(self, drone: Aircraft, ports: Ports, rtsp: bool) -> None:
        assert isinstance(drone, SimulatedCopter)
        super().__init__(drone, ports.command)
        self._video_port, self._packetiser = ports.video, Packetiser(source=drone.truth.drone + 1)
        self._heard_s: dict[Peer, float] = {}
        self._rtsp = RtspServer() if rtsp else None
        if self._rtsp is None:
            drone.video_address = VideoAddress(mav.VIDEO_STREAM_TYPE_RTPUDP, str(ports.video))
        else:
            drone.video_address = VideoAddress(mav.VIDEO_STREAM_TYPE_RTSP, self._rtsp.url)

    @property
    def url(self) -> str:
        return f"mavlink:udpout:{HOST}:{self._port}"

    def send(self, datagram: Datagram) -> None:
        if datagram.channel == "mavlink":
            for peer in self._heard_s:
                self._send_to(datagram.data, peer)
        elif self._rtsp is not None:
            self._rtsp.broadcast(self._packetiser.packets(datagram.data, datagram.stamp_s))
        else:
            for packet in self._packetiser.packets(datagram.data, datagram.stamp_s):
                self._send_to(packet, (HOST, self._video_port))

    def close(self) -> None:
        if self._rtsp is not None:
            self._rtsp.close()
        super().close()

    def _note(self, peer: Peer, now_s: float) -> None:
        self._heard_s = {each: time_s for each, time_s in self._heard_s.items() if now_s - time_s < _PEER_KEPT_S}
        self._heard_s[peer] = now_s
