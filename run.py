"""Runs Phasewalk from a checkout, setting up `.venv` on the way. It needs only Python and pip.

python run.py demo    (or any other phasewalk command)
python run.py test
python run.py lint
"""

import hashlib
import os
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".venv"
PROGRAMS = HOME / ("Scripts" if sys.platform == "win32" else "bin")
# Only the modules that are used get compiled, when first needed, and that has to be kept.
ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
CHECKS = {
    "test": [["pytest"]],
    "lint": [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]],
}


def run(command, folder=None):
    status = subprocess.call([PROGRAMS / command[0], *command[1:]], cwd=folder, env=ENVIRONMENT)
    if status:
        sys.exit(status)


def set_up(extra):
    """Install what is needed, unless it was installed from this same pyproject.toml."""
    project = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()[:12]
    stamp = HOME / f"installed-{project}{extra}"
    if not stamp.exists():
        print(f"Installing into {HOME}. This takes a minute.", file=sys.stderr)
        if not (PROGRAMS / "pip").exists() and not (PROGRAMS / "pip.exe").exists():
            venv.create(HOME, with_pip=True, symlinks=sys.platform != "win32")
        install, uv = ["pip", "install", "--quiet", "-e", f".{extra}"], shutil.which("uv")
        # uv is four times as quick, but knows nothing of a mirror that pip is set up for.
        if not uv or subprocess.call([uv, *install, "--python", HOME], cwd=ROOT):
            run(["python", "-m", *install, "--no-compile"], ROOT)
        stamp.touch()


def main(arguments):
    if arguments and arguments[0] in CHECKS:
        set_up("[test,lint]")
        for command in CHECKS[arguments[0]]:
            run([*command, *arguments[1:]], ROOT)
    else:
        set_up("")
        # Ctrl-C reaches Phasewalk too, which should be left to finish.
        signal.signal(signal.SIGINT, lambda *_: None)
        run(["phasewalk", *arguments])


if __name__ == "__main__":
    main(sys.argv[1:])
