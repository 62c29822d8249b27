"""`Guard`: it keeps anybody from playing on games that an error has left half changed."""

from contextlib import AbstractContextManager

from cluedo_env.errors import CluedoError, enough_memory

_NOT_BEGUN = "the environment has no game yet; call reset() first"
_BROKEN_OFF = "an error broke off the environment's last step or reset, so its games cannot go on; call reset()"


class Guard:
    """Enter it to change the games. After any error inside it, even Ctrl-C, they are unusable until a reset."""

    def __init__(self, games: int) -> None:
        self._games = games
        self._problem: str | None = _NOT_BEGUN

    def require_usable(self) -> None:
        if self._problem:
            raise CluedoError(self._problem)

    def enough_memory(self) -> AbstractContextManager[None]:
        return enough_memory(f"a batch of {self._games:,} games")

    def __enter__(self) -> None:
        self._problem = _BROKEN_OFF

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None:
            self._problem = None
        elif isinstance(error, MemoryError | OSError):
            with self.enough_memory():
                raise error
