"""Autostart, uninstall and doctor."""

import plistlib
import subprocess
import sys
from contextlib import closing, nullcontext
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import pytest

from phasewalk import api
from phasewalk.cli.main import main
from phasewalk.daemon.log import log_path
from phasewalk.history.database import FILE_NAME
from phasewalk.live import startup
from phasewalk.music.clip import Clip
from phasewalk.osc.client import Client
from phasewalk.osc.port import Port, port_is_free
from phasewalk.thesis.forms import FORMS
from phasewalk.variation.job import Job
from phasewalk.variation.settings import METHOD
from tests.material import BASS, CHORDS, long_line


def pretend(monkeypatch, platform):
    monkeypatch.setattr(
        startup, "sys", SimpleNamespace(platform=platform, executable=sys.executable)
    )


def bare_python(path):
    """-S hides every installed library, so a copy must hold all that the daemon needs."""
    script = f'#!/bin/sh\nexec "{Path(sys.executable).resolve()}" -S "$@"\n'
    path.write_text(script, encoding="utf-8")
    path.chmod(0o755)
    return path


@pytest.fixture
def library(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE", "APPDATA"):
        monkeypatch.setenv(variable, str(tmp_path))
    (folder := tmp_path / "Music" / "Ableton" / "User Library").mkdir(parents=True)
    return folder


def test_install_doctor_and_uninstall_as_on_a_mac(
    library, tmp_path, monkeypatch, free_port, capsys
):
    def run(command, *options):
        status = main([command, "--port", str(free_port), *options])
        return status, capsys.readouterr().out

    pretend(monkeypatch, "darwin")
    agent = tmp_path / "Library" / "LaunchAgents" / "org.phasewalk.daemon.plist"
    for module in ("secrets", "pickle"):
        (tmp_path / f"{module}.py").write_text("raise SystemExit('a stray file')", encoding="utf-8")
    status, report = run("doctor")
    assert (status, report.count("FIX")) == (1, 2)
    assert run("install")[0] == 0
    assert port_is_free(free_port), "with no terminal it only copies the device"
    assert not agent.exists()
    try:
        assert run("install", "--autostart")[0] == 0
        saved = plistlib.loads(agent.read_bytes())
        assert saved["ProgramArguments"] == startup.serve_command(free_port, None)
        assert (saved["ProcessType"], saved["KeepAlive"]) == (
            "Interactive",
            {"SuccessfulExit": False},
        )
        assert saved["StandardErrorPath"] == str(log_path(free_port))
        assert startup.autostart_port() == free_port
        assert main(["install"]) == 0, "the port need not be given again"
        assert log_path(free_port).read_text(encoding="utf-8").count("Started") == 2, "an upgrade"
        status, report = run("doctor")
        assert (status, report.count("ok "), "Round trip: 4 takes" in report) == (0, 4, True)
    finally:
        assert run("uninstall")[0] == 0
    assert port_is_free(free_port)
    assert not agent.exists()
    assert not list(library.rglob("*.amxd"))
    assert (tmp_path / "home" / FILE_NAME).exists()


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for Python is a shell script")
def test_on_a_mac_a_checkout_in_downloads_is_not_needed_at_login(
    library, tmp_path, monkeypatch, free_port, capsys
):
    python, port = bare_python(tmp_path / "python3"), ["--port", str(free_port)]
    in_checkout = tmp_path / "Downloads" / "phasewalk" / ".venv" / "bin" / "python"
    mac = SimpleNamespace(platform="darwin", executable=in_checkout, _base_executable=str(python))
    monkeypatch.setattr(startup, "sys", mac)
    agent = tmp_path / "Library" / "LaunchAgents" / "org.phasewalk.daemon.plist"
    try:
        assert main(["install", "--autostart", *port]) == 0
        (copy,) = (tmp_path / "home" / "daemon").iterdir()
        command = plistlib.loads(agent.read_bytes())["ProgramArguments"]
        assert (command, startup.autostart_port()) == ([str(python), "-I", str(copy)], free_port)
        assert main(["doctor", *port]) == 0
    finally:
        assert main(["uninstall", *port]) == 0
    assert (copy.exists(), "macOS" in capsys.readouterr().out) == (False, False)


@pytest.mark.skipif(sys.platform == "win32", reason="a link needs privileges")
@pytest.mark.parametrize(
    ("folder", "is_protected"),
    [
        ("Desktop", True),
        ("Documents/music", True),
        ("link", True),
        ("Library/Mobile Documents", True),
        ("Documents2", False),
    ],
)
def test_a_data_folder_that_macos_protects_gets_a_warning(
    library, tmp_path, monkeypatch, folder, is_protected
):
    pretend(monkeypatch, "darwin")
    (tmp_path / "link").symlink_to(tmp_path / "Downloads")
    monkeypatch.setenv("PHASEWALK_HOME", str(tmp_path / folder))
    assert ("PHASEWALK_HOME" in startup.login_warning()) == is_protected


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for pythonw is a shell script")
def test_on_windows_the_daemon_runs_from_its_own_copy(library, tmp_path, monkeypatch, free_port):
    values = {}

    def read(_, name):
        if name not in values:
            raise FileNotFoundError
        return values[name], 1

    registry = SimpleNamespace(
        HKEY_CURRENT_USER=1,
        REG_SZ=1,
        OpenKey=lambda *_: nullcontext(),
        CreateKey=lambda *_: nullcontext(),
        QueryValueEx=read,
        SetValueEx=lambda _, name, __, ___, value: values.update({name: value}),
        DeleteValue=lambda _, name: values.pop(name),
    )
    monkeypatch.setitem(sys.modules, "winreg", registry)
    pythonw = bare_python(tmp_path / "pythonw.exe")
    windows = SimpleNamespace(platform="win32", executable="", _base_executable=str(pythonw))
    monkeypatch.setattr(startup, "sys", windows)
    (earlier := tmp_path / "home" / "daemon" / f"{free_port}-old").mkdir(parents=True)
    api.learn([long_line(48)], "Mine")
    try:
        assert main(["install", "--autostart", "--port", str(free_port)]) == 0
        (copy,) = earlier.parent.iterdir()
        assert values == {startup.LABEL: subprocess.list2cmdline([pythonw, "-I", copy])}
        assert startup.autostart_port() == free_port
        with Client(free_port) as client:
            for method, raw in [*product(METHOD.choices, ["no"]), *product(FORMS, ["yes"])]:
                settings = {"method": method, "raw": raw, "style": "Mine", "takes": 1, "seed": 1}
                partners = ((BASS,),) * (method in ("sieve", "chimaera", "morph"))
                clip = CHORDS if method == "reharmonize" else long_line(64)
                assert client.vary(Job((clip,), (0,), partners, settings)).takes
            # The copy must have the idioms and the weights too.
            assert client.vary(Job((Clip((), 4),), (0,), (), {}, band=(CHORDS,))).takes
    finally:
        assert main(["uninstall", "--port", str(free_port)]) == 0
    assert (values, list(earlier.parent.iterdir())) == ({}, [])


@pytest.mark.parametrize(
    ("mishap", "logged"),
    [
        ("os.abort()", "Fatal Python error"),
        ("raise MemoryError('planted')", "planted"),
        ("os._exit(9)", "Started"),
    ],
)
def test_a_crash_leaves_a_log_that_doctor_points_to(library, free_port, capsys, mishap, logged):
    script = f"""if True:
        import os, sys
        from phasewalk.daemon import server, serving

        def fail(*_):
            {mishap}

        server.Daemon._sweep = fail
        sys.exit(serving.serve_in_background({free_port}))
    """
    assert subprocess.run(
        [sys.executable, "-c", script], capture_output=True, check=False
    ).returncode
    assert logged in log_path(free_port).read_text(encoding="utf-8")
    assert main(["doctor", "--port", str(free_port)]) == 1
    assert f"crashed or was killed: see {log_path(free_port)}" in capsys.readouterr().out


def test_a_refusal_at_login_is_logged_and_is_no_crash(library, capsys):
    with closing(Port()) as squatter:
        subprocess.run(startup.serve_command(squatter.number, None), check=True)
    assert "is in use" in log_path(squatter.number).read_text(encoding="utf-8")
    main(["doctor", "--port", str(squatter.number)])
    assert "crashed" not in capsys.readouterr().out


def test_doctor_names_a_port_that_another_program_holds(library, capsys):
    squatter = Port()
    assert main(["doctor", "--port", str(squatter.number)]) == 1
    squatter.close()
    assert f"Another program holds port {squatter.number}" in capsys.readouterr().out
