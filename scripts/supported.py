"""Where the pinned versions install. Run alone, this refuses any other Python or system by name.

With --resolve it proves the promise instead: it resolves the pins, from wheels alone, for each of them.
Python 3.6 must be able to read this file.
"""

import os
import platform
import subprocess
import sys

PYTHONS = ("3.11", "3.12", "3.13", "3.14")
SYSTEMS = {
    ("Linux", "x86_64"): "x86_64-manylinux_2_28",
    ("Linux", "aarch64"): "aarch64-manylinux_2_28",
    ("Darwin", "arm64"): "aarch64-apple-darwin",
    ("Windows", "AMD64"): "x86_64-pc-windows-msvc",
}
OLDEST_MACOS = 14
PROMISE = (
    f"Python {PYTHONS[0]} to {PYTHONS[-1]}, on Linux (x86-64 or Arm), Windows (x86-64), "
    f"or macOS {OLDEST_MACOS} or later on Apple silicon"
)


def refusal(python: str, system: str, machine: str, macos: str = "") -> str:
    """Why the pins cannot be installed here, or "" if they can."""
    if ".".join(python.split(".")[:2]) not in PYTHONS:
        return f"biasbook needs {PROMISE}. This is Python {python}. Name another: make book PYTHON=python{PYTHONS[-1]}"
    if (system, machine) not in SYSTEMS or (macos and int(macos.split(".")[0]) < OLDEST_MACOS):
        return f"biasbook needs {PROMISE}. This is {'macOS ' + macos if macos else system} on {machine}."
    return ""


def resolve() -> None:
    command = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", "--extra=test", "--quiet"]
    command += ["--constraint=constraints.txt", "--only-binary=:all:"]
    environment = dict(os.environ, MACOSX_DEPLOYMENT_TARGET=f"{OLDEST_MACOS}.0")
    for target in SYSTEMS.values():
        for python in PYTHONS:
            options = [f"--python-platform={target}", f"--python-version={python}.0"]
            if subprocess.run(command + options, env=environment, stdout=subprocess.DEVNULL, check=False).returncode:
                sys.exit(f"The pins do not resolve for Python {python}.0 on {target}.")
        print(f"The pins resolve on {target}, for Python {', '.join(PYTHONS)}.")


if __name__ == "__main__":
    if "--resolve" in sys.argv:
        resolve()
    else:
        reason = refusal(platform.python_version(), platform.system(), platform.machine(), platform.mac_ver()[0])
        if reason:
            sys.exit(reason)
