"""Listening on a port."""

import logging
import socket

import waitress

from cluedo_agents.play.web.app import MAX_REQUEST, THREADS, make_app
from cluedo_agents.play.web.folder import Folder
from cluedo_agents.play.web.guard import Guard, is_loopback
from cluedo_agents.play.web.menu import Menu
from cluedo_env import CluedoError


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
            make_app(menu, folder, guard, language),
            sockets=[listener],
            threads=THREADS,
            max_request_body_size=MAX_REQUEST,
            max_request_header_size=8 * MAX_REQUEST,  # a browser sends every cookie of localhost, whatever its port
        )

    def run(self) -> None:
        """Serve until a KeyboardInterrupt."""
        self._server.run()
