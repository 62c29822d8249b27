"""Listening on a port."""

import ipaddress
import logging
import secrets
import socket
from urllib.parse import urlsplit

import waitress
from flask import Request
from werkzeug.exceptions import Forbidden

from cluedo_agents.play.web.app import MAX_REQUEST, THREADS, make_app
from cluedo_agents.play.web.folder import Folder
from cluedo_agents.play.web.menu import Menu
from cluedo_env import CluedoError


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


class Server:
    def __init__(self, menu: Menu, folder: Folder, host: str, port: int, language: str) -> None:
        try:
            listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except (OSError, UnicodeError, TypeError) as error:
            reason = getattr(error, "strerror", None) or error
            raise CluedoError(f"cannot listen on {host} port {port}: {reason}; give another --port or --host") from None
        guard = Guard(host)
        name = socket.gethostname() if host in ("", "0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        self.address = f"http://{name}:{listener.getsockname()[1]}/?token={guard.token}"
        self.is_private = is_loopback(host)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a waiting request is no fault
        self._server = waitress.create_server(
            make_app(menu, folder, guard.check, language),
            sockets=[listener],
            threads=THREADS,
            max_request_body_size=MAX_REQUEST,
            max_request_header_size=8 * MAX_REQUEST,  # a browser sends every cookie of localhost, whatever its port
        )

    def run(self) -> None:
        """Serve until a KeyboardInterrupt."""
        self._server.run()
