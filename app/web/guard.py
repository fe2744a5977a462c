"""Any page that the operator opens can address this machine, so each request must name it and hold the token."""

import hmac
import ipaddress
from collections.abc import Iterable
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from app.web.refusals import refusal

WRONG_TOKEN = "The token is missing or wrong. Open the link that the station printed, or send `Authorization: Bearer`."
_WRONG_HOST = "The station does not answer to this host name. Use the link that it printed, or see --host."
_WRONG_ORIGIN = "The station takes no requests from another site's pages. Use its own page, or a program."


def is_token(offered: object, token: str) -> bool:
    return isinstance(offered, str) and offered.isascii() and hmac.compare_digest(offered, token)


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


class HostCheck:
    """Stops DNS rebinding and other sites' pages. It wraps the application, because Flask does not see Socket.IO."""

    def __init__(self, application: WSGIApplication, bound_host: str) -> None:
        self._application, self._bound_host = application, bound_host.lower()

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        host, origin = environ.get("HTTP_HOST", ""), environ.get("HTTP_ORIGIN")
        if not self._is_ours(host):
            return refusal(400, _WRONG_HOST)(environ, start_response)
        if origin is not None and origin.partition("://")[2].lower() != host.lower():
            return refusal(400, _WRONG_ORIGIN)(environ, start_response)
        return self._application(environ, start_response)

    def _is_ours(self, header: str) -> bool:
        try:
            host = urlsplit(f"//{header}").hostname or ""
        except ValueError:
            return False
        # Rebinding needs a name, so a station that was opened to the network answers to any bare address.
        open_to_network = not is_loopback(self._bound_host)
        return is_loopback(host) or host == self._bound_host or (open_to_network and _address(host) is not None)


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
