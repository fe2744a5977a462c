"""What this computer can tell of its own networks and ports. Nothing here sends a packet."""

import errno
import ipaddress
import socket
import sys
from contextlib import suppress

import psutil

from app.drones.urls import TelloAddress
from app.errors import BadInput


def resolve(host: str) -> str:
    try:
        return socket.gethostbyname(host)
    except (OSError, UnicodeError) as error:
        raise BadInput(f"No computer is called '{host}'. Give the drone's IP address.") from error


def is_on_network_of(ip: str) -> bool:
    """Whether one of this computer's adapters is up, and in the same subnet."""
    stats = psutil.net_if_stats()
    return any(
        ipaddress.ip_address(ip) in ipaddress.ip_network(f"{own.address}/{own.netmask}", strict=False)
        for adapter, addresses in psutil.net_if_addrs().items()
        for own in addresses
        if own.family == socket.AF_INET and own.netmask and adapter in stats and stats[adapter].isup
    )


def why_not_open(protocol: str, port: int, error: OSError) -> str:
    if error.errno != errno.EADDRINUSE:
        return f"{protocol} port {port} cannot be opened ({error.strerror})"
    return f"{protocol} port {port} is in use by {_holder(protocol, port) or 'another program'}"


def firewall_mend(address: TelloAddress, system: str = sys.platform) -> tuple[str, str]:
    """What to do in words, and the command that does it."""
    ports = f"{address.state_port},{address.video_port}"
    let_in = f"Let UDP ports {address.state_port} and {address.video_port} in"
    if system == "win32":
        return (
            f"{let_in} through Windows Firewall, which takes the drone's Wi-Fi for a public network. As administrator",
            "netsh advfirewall firewall add rule name=meshpilot dir=in action=allow protocol=UDP "
            f"localport={ports} remoteip={address.host}",
        )
    if system == "darwin":
        return (
            f"{let_in}: allow incoming connections for Python under Network, Firewall, Options in the settings",
            "open x-apple.systempreferences:com.apple.Network-Settings.extension",
        )
    return f"{let_in}. With ufw", f"sudo ufw allow from {address.host} to any port {ports} proto udp"


def _holder(protocol: str, port: int) -> str | None:
    """Asks each process, as macOS gives the whole table only to root. Another user's process stays unknown."""
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            held = process.net_connections(protocol.lower())
            if any(each.laddr and each.laddr.port == port for each in held):
                return f"{process.name()} (process {process.pid})"
    return None
