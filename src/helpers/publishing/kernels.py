"""The kernels that run chapters: always this Python, and on Linux forks of one that has the libraries loaded."""

import json
import os
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any, ClassVar
from weakref import WeakSet

import psutil
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_client.provisioning.local_provisioner import LocalProvisioner

from biasbook.files.progress import QUIET_LIBRARIES

CAN_FORK = sys.platform == "linux"  # Windows cannot, and macOS's own libraries are not safe in a fork
# What is slow to import. A library that is missing here only costs each chapter its time.
ANALYSIS = ["pandas", "scipy.stats", "seaborn", "statsmodels.regression.linear_model", "ipywidgets", "bs4"]
ANALYSIS += ["pydantic.main", "pydantic.fields", "yaml", "filelock", "tqdm", "requests", "tokenizers", "joblib"]
ANALYSIS += ["jinja2", *(f"matplotlib.backends.backend_{kind}" for kind in ("agg", "svg", "pdf"))]
TEXT = ["simplemma"]
MODELS = ["sklearn.svm", "sklearn.cluster", "accelerate", "transformers.models.auto.modeling_auto"]
MODELS += ["transformers.models.auto.tokenization_auto", "transformers.models.bert.modeling_bert"]


class Warm:
    """A `warm.py` process. Its kernels end when it does, and it ends with this one, even if that is killed."""

    def __init__(self, libraries: Iterable[str]) -> None:
        read, write = os.pipe()
        environment = {"MPLBACKEND": "module://matplotlib_inline.backend_inline", **QUIET_LIBRARIES, **os.environ}
        environment["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"  # else a library that asks for a GPU bars it to the forks
        self._server = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("warm.py"), str(write), *libraries],
            stdin=subprocess.PIPE,
            pass_fds=[write],
            env=environment,
            start_new_session=True,
        )
        os.close(write)
        self._answers, self._turn = os.fdopen(read), Lock()

    def fork(self, arguments: list[str]) -> int:
        """The process id of a new kernel. Raises OSError if the server is gone."""
        with self._turn:
            assert self._server.stdin
            os.write(self._server.stdin.fileno(), json.dumps(arguments).encode() + b"\n")
            if not (answer := self._answers.readline()):
                raise BrokenPipeError
        return int(answer)

    def close(self) -> None:
        self._server.kill()
        with self._turn, self._server, self._answers:
            pass


class _Fork:
    """As much of a `Popen` as Jupyter uses, for a process that is not our child."""

    stdin = stdout = stderr = None

    def __init__(self, pid: int) -> None:
        self.pid, self._process = pid, psutil.Process(pid)

    def poll(self) -> int | None:
        with suppress(psutil.NoSuchProcess):
            if self._process.is_running() and self._process.status() != psutil.STATUS_ZOMBIE:
                return None
        return 0

    def wait(self) -> int:
        return 0

    def send_signal(self, number: int) -> None:
        with suppress(psutil.NoSuchProcess):
            self._process.send_signal(number)

    def kill(self) -> None:
        with suppress(psutil.NoSuchProcess):
            self._process.kill()

    terminate = kill


class _Forking(LocalProvisioner):
    async def launch_kernel(self, cmd: list[str], **options: Any) -> Any:
        manager: Any = self.parent
        process: Any = _Fork(manager.warm.fork(cmd[cmd.index("-f") :]))
        self.process, self.pid, self.pgid = process, process.pid, process.pid
        return self.connection_info


class OwnKernel(AsyncKernelManager):
    """Starts `sys.executable`, whatever kernels are registered and whatever is on the PATH."""

    started: ClassVar["WeakSet[Any]"] = WeakSet()
    warm: ClassVar[Warm | None] = None

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)
        self.started.add(self)
        if self.warm:
            self.provisioner = _Forking(kernel_spec=self.kernel_spec, parent=self)

    @classmethod
    def forked_from(cls, warm: Warm | None) -> type["OwnKernel"]:
        return type(cls.__name__, (cls,), {"warm": warm})

    @classmethod
    def kill_all(cls) -> None:
        for manager in list(cls.started):
            if process := getattr(manager.provisioner, "process", None):
                process.kill()
