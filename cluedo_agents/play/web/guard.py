"""Who may talk to the server."""

import ipaddress
import secrets
import socket
from urllib.parse import urlsplit

from flask import Request
from werkzeug.exceptions import Forbidden


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


class Guard:
    def __init__(self, host: str) -> None:
        """`host` is where the server listens."""
        self.token = secrets.token_urlsafe(24)
        self._host = host.lower()

    def _is_ours(self, name: str) -> bool:
        """Another site can point a name of its own at this machine, but cannot make a browser send one of ours."""
        if is_loopback(self._host):
            return is_loopback(name)
        return _address(name) is not None or name in ("localhost", self._host, socket.gethostname().lower())

    def check(self, request: Request) -> None:
        host = request.headers.get("Host", "")
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            name = ""
        if not self._is_ours(name):
            raise Forbidden("this server does not answer to that host name; open the address that it printed")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise Forbidden("requests from other sites are refused; open the address that the server printed")
        if not secrets.compare_digest(request.args.get("token", "").encode(), self.token.encode()):
            raise Forbidden("the token is missing or out of date; open the whole address that the server printed")
