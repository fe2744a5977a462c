"""A link that a browser can download from by itself, which it cannot do with the token in a header."""

import secrets
from urllib.parse import parse_qsl, quote, unquote, urlencode

from itsdangerous import BadSignature, TimestampSigner

LIFE_S = 60
_PARAMETER = "ticket"


class Tickets:
    def __init__(self) -> None:
        # Not the token: a link may be seen by others, who could try a weak token against its signature.
        self._signer = TimestampSigner(secrets.token_bytes(32))

    def link_to(self, address: str) -> str:
        path, _, query = address.partition("?")
        target, _ = _without_ticket(unquote(path), query)
        ticket = self._signer.sign(target).decode().removeprefix(f"{target}.")
        return f"{target}{'&' if '?' in target else '?'}{_PARAMETER}={ticket}"

    def admits(self, path: str, query: str) -> bool:
        target, ticket = _without_ticket(path, query)
        try:
            return self._signer.unsign(f"{target}.{ticket}", max_age=LIFE_S).decode() == target
        except BadSignature:
            return False


def _without_ticket(path: str, query: str) -> tuple[str, str]:
    """The address in one spelling, however a browser has quoted it, and its ticket."""
    pairs = parse_qsl(query, keep_blank_values=True)
    rest = urlencode([pair for pair in pairs if pair[0] != _PARAMETER])
    return f"{quote(path)}?{rest}".removesuffix("?"), dict(pairs).get(_PARAMETER, "")
