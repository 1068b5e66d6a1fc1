"""Who may reach the console. Whoever does can move the robot."""

import ipaddress
import re
import secrets
from dataclasses import dataclass, field

from saga_core.errors import SagaError

TOKEN_VARIABLE = "SAGA_CONSOLE_TOKEN"
_TOKEN = re.compile(r"[A-Za-z0-9_-]{16,200}")
_HOST = re.compile(r"(?P<name>[a-z0-9._-]+|\[[0-9a-f:.]+\])(:[0-9]{1,5})?")


def is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name.strip("[]")).is_loopback
    except ValueError:
        return name == "localhost"


@dataclass(frozen=True)
class Access:
    """A token is the first part of every path, so it needs no cookie, which other ports of the host would get too."""

    token: str = field(default="", repr=False)

    @classmethod
    def at(cls, address: str, token: str = "") -> "Access":
        """For a socket that is bound to an address. Beyond loopback a token is made, unless one is given."""
        if token and not _TOKEN.fullmatch(token):
            raise SagaError(f"{TOKEN_VARIABLE} takes 16 to 200 letters, digits, - and _")
        return cls(token or ("" if is_loopback(address) else secrets.token_urlsafe(24)))

    @property
    def root(self) -> str:
        return f"/{self.token}/" if self.token else "/"

    def refusal(self, path: str, hosts: list[str], origins: list[str]) -> str | None:
        """Why a request with these Host and Origin headers is refused. Only browsers send an origin."""
        host = _HOST.fullmatch(hosts[0].lower()) if len(hosts) == 1 else None
        # Another site can point a name of its own at loopback, and then is the same origin.
        if host is None or not (self.token or is_loopback(host["name"])):
            return "this console answers only as localhost or 127.0.0.1"
        if any(origin.lower() not in (f"http://{host[0]}", f"https://{host[0]}") for origin in origins):
            return "this console answers only its own page"
        given = path.partition("?")[0].removeprefix("/").partition("/")[0]
        if self.token and not secrets.compare_digest(given.encode(errors="replace"), self.token.encode()):
            return "open the whole address that the console printed, with its token"
        return None
