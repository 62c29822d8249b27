"""Listening on a port, and who may talk to it."""

import ipaddress
import logging
import socket
from contextlib import suppress
from urllib.parse import urlsplit

import waitress
from flask import Request
from werkzeug.exceptions import Forbidden

from cluedo_agents.play.web.folder import Folder
from cluedo_agents.play.web.links import Link, Links
from cluedo_agents.play.web.routes import MAX_REQUEST, THREADS, make_app
from cluedo_env import CluedoError

PORT = 8765


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


class Guard:
    def __init__(self, host: str, links: Links) -> None:
        """`host` is where the server listens."""
        self._host, self._links = host.lower(), links

    def _is_ours(self, name: str) -> bool:
        """Another site can point a name of its own at this machine, but cannot make a browser send one of ours."""
        if is_loopback(self._host):
            return is_loopback(name)
        return _address(name) is not None or name in ("localhost", self._host, socket.gethostname().lower())

    def admit(self, request: Request) -> Link:
        host = request.headers.get("Host", "")
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            name = ""
        if not self._is_ours(name):
            raise Forbidden("this server does not answer to that host name; open the address that it printed")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise Forbidden("requests from other sites are refused; open the address that the server printed")
        if (link := self._links.find(request.args.get("token", ""))) is None:
            raise Forbidden("the token is missing or unknown; open the whole address that the server printed")
        return link


def _listen(host: str, port: int | None, last_port: int) -> socket.socket:
    """The links that were handed out name the last port, so that one is taken unless another is asked for."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if port == 0:
        with suppress(OSError, UnicodeError, TypeError):
            return socket.create_server((host, last_port), family=family)
    port = last_port or PORT if port is None else port
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, UnicodeError, TypeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise CluedoError(f"cannot listen on {host} port {port}: {reason}; give another --port or --host") from None


class Server:
    def __init__(self, folder: Folder, host: str, port: int | None) -> None:
        listener = _listen(host, port, folder.links.port)
        folder.links.port = listener.getsockname()[1]
        name = socket.gethostname() if host in ("", "0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        self._home = f"http://{name}:{folder.links.port}/"
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a waiting request is no fault
        self._server = waitress.create_server(
            make_app(folder, Guard(host, folder.links).admit),
            sockets=[listener],
            threads=THREADS,
            connection_limit=500,  # an open page holds up to three
            max_request_body_size=MAX_REQUEST,
            max_request_header_size=8 * MAX_REQUEST,  # a browser sends every cookie of localhost, whatever its port
        )

    def address(self, link: Link) -> str:
        return f"{self._home}?token={link.token}"

    def run(self) -> None:
        """Serve until a KeyboardInterrupt."""
        self._server.run()
