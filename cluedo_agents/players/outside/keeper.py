"""A script that runs one program and leaves no process behind: python keeper.py LIFELINE PROGRAM [ARGUMENT ...]

LIFELINE is a socket's descriptor. The program is killed when a byte comes or the other end closes, and the system
closes that end however its owner dies. This starts for every program, so it imports next to nothing.
"""

import _thread
import ctypes
import os
import signal
import sys

_PR_SET_CHILD_SUBREAPER = 36


def _kill(target: int) -> None:
    try:  # noqa: SIM105
        os.kill(target, signal.SIGKILL)
    except OSError:
        pass


def _kill_children() -> None:
    for pid in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        try:
            with open(f"/proc/{pid}/stat", "rb") as file:  # noqa: PTH123
                if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                    _kill(int(pid))
        except (OSError, IndexError):
            continue


def keep(lifeline: int, command: list[str]) -> int:
    """Returns the program's exit status, as a shell gives it."""
    if sys.platform == "linux":  # then even a descendant that leaves the program's group falls to this process
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    os.set_inheritable(lifeline, False)
    try:
        # A group of its own lets us kill all that it starts. Some builds of Python, as conda-forge's, lack `setsid`.
        program = os.posix_spawnp(command[0], command, os.environ, setpgroup=0, setsigdef=[signal.SIGPIPE])
    except OSError as error:
        print(f"cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        return 126

    def watch() -> None:
        try:
            os.read(lifeline, 1)
        finally:
            _kill(-program)

    for each in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(each, lambda *_: _kill(-program))
    _thread.start_new_thread(watch, ())
    while (ended := os.wait())[0] != program:
        pass
    _kill(-program)
    try:
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                _kill_children()
                os.wait()
    except ChildProcessError:
        status = os.waitstatus_to_exitcode(ended[1])
        return status if status >= 0 else 128 - status


if __name__ == "__main__":
    os._exit(keep(int(sys.argv[1]), sys.argv[2:]))
