"""Several drones on one computer: each needs ports of its own, since each has a pilot in a process of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from app.drones.network import resolve
from app.drones.urls import DroneAddress, TelloAddress
from app.errors import BadInput

_USUAL = TelloAddress("")


def identity(address: DroneAddress) -> str:
    """The same for any two addresses that cannot be flown at once because they mean the same drone or link."""
    if isinstance(address, TelloAddress):
        return f"{resolve(address.host)}-{address.port}"
    link = address.connection
    if link.transport in ("serial", "udpin"):
        return f"{link.transport}-{link.host if link.transport == 'serial' else link.port}"
    return f"{link.transport}-{resolve(link.host)}-{link.port}"


def with_own_ports(addresses: Sequence[DroneAddress]) -> list[DroneAddress]:
    """Gives free ports to each Tello after the first whose URL names none. Raises BadInput for any other clash."""
    named = {port for address in addresses for port in _ports(address)}
    spare = (
        ports for step in count(1) if named.isdisjoint(ports := (_USUAL.state_port + step, _USUAL.video_port + step))
    )
    usual = [at for at, each in enumerate(addresses) if isinstance(each, TelloAddress) and each.ports == _USUAL.ports]
    shared = [_moved(each, spare) if at in usual[1:] else each for at, each in enumerate(addresses)]
    for number, address in enumerate(shared, 1):
        for earlier, other in enumerate(shared[: number - 1], 1):
            _refuse_clash(address, other, f"Drones {earlier} and {number}")
    return shared


def _moved(address: DroneAddress, spare: Iterator[tuple[int, int]]) -> DroneAddress:
    assert isinstance(address, TelloAddress)
    state_port, video_port = next(spare)
    return replace(address, state_port=state_port, video_port=video_port)


def _refuse_clash(address: DroneAddress, other: DroneAddress, both: str) -> None:
    if identity(address) == identity(other):
        mend = "Put each Tello on a router" if isinstance(address, TelloAddress) else "Give each a link of its own"
        raise BadInput(f"{both} have the same address, and cannot be told apart. {mend}, and name each by its own.")
    if ports := _ports(address) & _ports(other):
        raise BadInput(f"{both} would both send to UDP port {min(ports)} of this computer. Give each its own.")


def _ports(address: DroneAddress) -> set[int]:
    """This computer's UDP ports that it listens on."""
    if isinstance(address, TelloAddress):
        return set(address.ports)
    sources = address.connection, address.video, address.corrections.connection if address.corrections else None
    return {each.port for each in sources if each and each.transport in ("udpin", "udp")}
