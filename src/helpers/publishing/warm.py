"""A process that imports the named libraries once, and then forks a kernel for each line that it reads.

A line is the kernel's arguments as JSON, and is answered with its process id on the descriptor that is the first
argument. None of the book's own code is imported, so a chapter's record lists only what the chapter used.
"""

import atexit
import gc
import json
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module


def _reap(*_: object) -> None:
    """Leaves no zombies, and counts the kernels' CPU time toward the build's."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def serve(answers: int, libraries: list[str]) -> list[str]:
    """Returns in each fork, with its arguments. The server itself exits at the end of its input."""
    gc.disable()
    atexit.register(os._exit, 0)  # runs after every other handler, and spares a kernel the unloading of each library
    sys.modules["debugpy"] = None  # type: ignore[assignment]  # slow to load, and nobody debugs a build's kernel
    for name in ("ipykernel.kernelapp", "ipykernel.debugger", *libraries):
        with suppress(Exception):  # the chapter that needs it will say what is wrong
            library = import_module(name)
            if name == "simplemma":  # its dictionary takes longer than its import
                library.is_known("a", lang="en")
    gc.freeze()
    signal.signal(signal.SIGCHLD, _reap)
    server = os.getpid()
    for line in sys.stdin:
        if not os.fork():
            os.setsid()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            os.write(answers, b"%d\n" % os.getpid())
            os.close(answers)
            return [*json.loads(line), f"--IPKernelApp.parent_handle={server}"]
    os._exit(0)


if __name__ == "__main__":
    sys.argv[1:] = serve(int(sys.argv[1]), sys.argv[2:])
    gc.set_threshold(50_000)
    gc.enable()
    import_module("numpy.random").seed()  # or every fork would draw the same numbers
    import_module("ipykernel.kernelapp").launch_new_instance()
