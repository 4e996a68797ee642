"""Autostart, uninstall and doctor."""

import plistlib
import subprocess
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from phasewalk.cli.main import main
from phasewalk.history.database import FILE_NAME
from phasewalk.live import startup
from phasewalk.osc.port import Port, port_is_free


def pretend(monkeypatch, platform):
    monkeypatch.setattr(
        startup, "sys", SimpleNamespace(platform=platform, executable=sys.executable)
    )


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
    status, report = run("doctor")
    assert (status, report.count("FIX")) == (1, 2)
    assert run("install")[0] == 0
    assert port_is_free(free_port), "with no terminal it only copies the device"
    assert not agent.exists()
    try:
        assert run("install", "--autostart")[0] == 0
        assert plistlib.loads(agent.read_bytes())["ProgramArguments"] == startup.serve_command(
            free_port
        )
        status, report = run("doctor")
        assert (status, report.count("ok "), "Round trip: 4 takes" in report) == (0, 4, True)
    finally:
        assert run("uninstall")[0] == 0
    assert port_is_free(free_port)
    assert not agent.exists()
    assert not list(library.rglob("*.amxd"))
    assert (tmp_path / "home" / FILE_NAME).exists()


def test_autostart_on_windows_is_one_registry_value(monkeypatch):
    values = {}

    def read(_, name):
        if name not in values:
            raise FileNotFoundError
        return values[name]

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
    pretend(monkeypatch, "win32")
    assert not startup.autostarts()
    startup.enable_autostart(20123)
    assert startup.autostarts()
    assert list(values.values()) == [subprocess.list2cmdline(startup.serve_command(20123))]
    assert "pythonw.exe" in values[startup.LABEL]
    startup.disable_autostart()
    assert values == {}


def test_doctor_names_a_port_that_another_program_holds(library, capsys):
    squatter = Port()
    assert main(["doctor", "--port", str(squatter.number)]) == 1
    squatter.close()
    assert f"Another program holds port {squatter.number}" in capsys.readouterr().out
