"""The built device, its agreement with the engine, and the simulation's power to catch faults."""

import ast
import gzip
import json
import shutil
from importlib.metadata import distribution
from importlib.resources import files
from itertools import combinations

import dukpy
import py2max
import pytest
from py2max.lint import lint

from phasewalk.cli.main import main
from phasewalk.compose.methods import METHODS
from phasewalk.daemon.server import Daemon
from phasewalk.idioms import own_idioms
from phasewalk.live.build import PATCHER, build_device, sources_folder
from phasewalk.music.form import NAMED_FORMS
from phasewalk.osc.client import Client
from phasewalk.osc.protocol import DEFAULT_PORT, PANEL_PARAMETERS
from phasewalk.parameters import AMOUNT, FEEL, FORM, PADS, ROLE, SEED, TAKES
from phasewalk.store.presets import save_tuned
from phasewalk.store.taste import Taste, save_taste
from phasewalk.variation.settings import METHOD
from tests.live.test_panel import FIRST_RELEASE
from tests.live.test_round_trip import expected, takes_on
from tests.material import BASS, MELODY, some
from tests.simlive import model
from tests.simlive.container import thaw


def test_controls_match_the_declared_parameters(live, amxd):
    controls = live.load(amxd).controls

    def span(name):
        return controls[name].low, controls[name].high, controls[name].value

    assert [item.lower() for item in controls["Method"].parameter["enum"]] == list(METHOD.choices)
    # A Set stores an item's place, so new methods go at the end.
    saved = "auto walk rotate smooth sharpen contour sieve chimaera improvise"
    assert " ".join(METHOD.choices).startswith(saved)
    assert METHOD.choices[controls["Method"].value] == METHOD.default
    assert [item.lower() for item in controls["Role"].parameter["enum"]] == list(ROLE.choices)
    assert span("Amount") == (100 * AMOUNT.low, 100 * AMOUNT.high, 100 * AMOUNT.default)
    assert span("Takes") == (TAKES.low, TAKES.high, TAKES.default)
    assert span("Seed")[:2] == (SEED.low, SEED.high)
    assert controls["Port"].value == DEFAULT_PORT
    assert all(control.spec["annotation"] for control in controls.values())
    (device,) = live.devices
    buttons = {
        "Vary",
        "Vary Scene",
        "Arrange",
        "Second Clip",
        "Previous",
        "Next",
        "Keep",
        "Evolve",
        "Home",
        "More Like This",
        "Bring Back",
    }
    steering = {"Density", "Register", "Syncopation", "Pads", "Where", "Evolves", "Every", "Feel"}
    steering |= {"Form", "Song To", "Tidy"}
    assert set(device.saved()) == {*FIRST_RELEASE, "Port", "More", "Keep MPE", *buttons, *steering}
    assert device.evaluate("Object.keys(panelSettings([{}]))") == list(PANEL_PARAMETERS)
    assert all(PADS.parse(item) for item in controls["Pads"].parameter["enum"])
    auto, *feels = map(FEEL.reader, controls["Feel"].parameter["enum"])
    assert (auto, sorted(feels)) == (None, sorted(own_idioms()))
    saved = "house techno trap hiphop dnb reggaeton funk pop rock ballad"
    assert " ".join(feels).startswith(saved)
    forms = [FORM.reader(item) for item in controls["Form"].parameter["enum"]]
    assert forms == list(NAMED_FORMS)
    assert " ".join(forms).startswith("auto club song beat")


@pytest.mark.parametrize("control", ["Method", "Second Clip"])
def test_the_info_view_names_each_method_that_needs_a_second_clip(live, amxd, control):
    text = live.load(amxd).controls[control].spec["annotation"]
    needing = [m.name.title() for m in METHODS.values() if m.partner in ("notes", "harmony")]
    assert "Morph" in needing
    assert [name for name in needing if name not in text] == []


def test_the_panel_fits_and_nothing_overlaps(live, amxd):
    patcher, full = thaw(amxd)[0], live.load(amxd, More=1).width
    rects = [b["box"]["presentation_rect"] for b in patcher["boxes"] if "presentation" in b["box"]]
    assert all(x + w <= full and y + h <= 169 for x, y, w, h in some(rects))
    assert not any(x < patcher["devicewidth"] < x + w for x, _, w, _ in rects)
    for (x, y, w, h), (u, v, p, q) in combinations(rects, 2):
        assert x + w <= u or u + p <= x or y + h <= v or v + q <= y


def test_py2max_finds_nothing_wrong(amxd, tmp_path):
    (path := tmp_path / PATCHER).write_text(json.dumps({"patcher": thaw(amxd)[0]}), "utf-8")
    findings = map(str, lint(py2max.Patcher.from_file(str(path))))
    # The window is as small as the panel, so its wiring lies outside it.
    assert [finding for finding in findings if "W-OFFCANVAS" not in finding] == []


def test_boxes_and_what_they_are_told_are_in_maxs_reference(live, amxd):
    bundle = files("py2max") / "maxref" / "data" / "bundle.json.gz"
    reference = json.loads(gzip.decompress(bundle.read_bytes()))["objects"]
    for box in some(live.load(amxd).boxes.values()):
        name = (
            box.spec["text"].split()[0]
            if box.spec["maxclass"] == "newobj"
            else box.spec["maxclass"]
        )
        name = "patcher" if name == "p" else name
        if name not in ("route", "js", "patcher"):
            assert len(reference[name]["outlets"]) == box.outlets, name
        assert {a[1:] for a in box.arguments if str(a).startswith("@")} <= set(
            reference[name]["attributes"]
        )
    told = {
        "udpsend": "port",
        "udpreceive": "port",
        "live.comment": "set",
        "live.numbox": "set",
        "live.text": "set",
        "pcontrol": "open",
        "live.thisdevice": "setwidth",
    }
    assert all(message in reference[name]["methods"] for name, message in told.items())
    assert {"border", "filename"} <= set(reference["jsui"]["attributes"])
    assert {"text", "texton", "mode"} <= set(reference["live.text"]["attributes"])


def test_the_simulation_has_only_what_live_has():
    def members(module, *path, beside=None):
        stub = distribution("ableton-live-stubs").locate_file(f"Live-stubs/{module}.pyi")
        scope = ast.parse(stub.read_text(encoding="utf-8"))
        for name in (beside or module, *path):
            (scope,) = (n for n in scope.body if isinstance(n, ast.ClassDef) and n.name == name)
        return {node.name for node in scope.body if isinstance(node, ast.FunctionDef)}

    kinds = [*model.Thing.__subclasses__(), *model.Device.__subclasses__()]
    assert len(kinds) == 18
    views = {model.View: "Song", model.ApplicationView: "Application"}
    for kind in kinds:
        path = (views[kind], "View") if kind in views else (kind.__name__,)
        real = members("Song", beside="CuePoint") if kind is model.CuePoint else members(*path)
        real |= members("Device") if issubclass(kind, model.Device) else set()
        real |= members("Track") & {"devices"} if kind is model.Chain else set()
        assert {*kind.GET, *kind.SET, *kind.CHILDREN, *kind.CALL} <= real, kind


def use_everything(live, amxd, daemon):
    """Touch every control, and check every display. No wait here can run out of time."""

    def settle(pressed=None):
        if pressed:
            device.press(pressed)
        for _ in range(3):
            # The daemon answers in order, so its welcome shows that it has answered the device.
            while client.find(300)["open"]:
                live.tick(0.005)
            for _ in range(20):
                live.skip(0.002)
        return device.status

    save_tuned(daemon.home, {"reach": 2})
    # The build adds the cords for the other way.
    live.quirks.window_opens_on = "open"
    device = live.load(amxd, track := live.add_track(), Port=daemon.port)
    with Client(daemon.port) as client:
        settle()
        assert (device.shows("Link"), device.shows("Reset Tuning")) == (
            "Connected",
            "Reset 1 Tuned",
        )
        device.play(0x90)
        assert device.midi_out == [0x90]
        settle("Reset Tuning")
        assert device.shows("Reset Tuning") is None
        device.set(More=1)
        assert device.width > device.patcher["devicewidth"]
        steering = {"Density": 20, "Register": 30, "Syncopation": 40, "Pads": "Hats", "Where": 1}
        device.set(**steering)
        settings = device.evaluate(
            "panelSettings([{start: 0, end: 16, numerator: 4, denominator: 4}])"
        )
        assert [
            settings[name] for name in ("density", "register", "syncopation", "pads", "measures")
        ] == [0.2, 0.3, 0.4, "hats", "4"]
        device.set(**dict.fromkeys(steering, 0))
        for button in ("Vary Scene", "Arrange"):
            assert "no MIDI clip" in settle(button)
            assert "No take is selected" in settle("Next")
        assert "while Evolve runs" in settle("Home")
        device.set(Evolves="Scene", Every="Every 8 Bars", Feel="Funk", **{"Keep MPE": 1})
        assert device.evaluate("[panel.every, panel.keepsMpe, panel.feel]") == [8, 1, "funk"]
        device.set(Form="Club", **{"Song To": "Arrangement"})
        assert device.evaluate("[songSettings().form, panel.laysSongs]") == ["club", True]
        assert "with Loop on" in settle("Evolve")
        device.evaluate("outlet(TO_PANEL, ['evolve', 'text', 'Stop'])")
        assert device.shows("Evolve") == "Stop"
        assert "Click a take" in settle("More Like This")
        assert "no replaced takes" in settle("Bring Back")
        device.set(Tidy=0)
        assert device.evaluate("panel.tidies") == 0
        device.evaluate("[['clear', 1], ['take', 1, 0, 4], ['show']].forEach(toRoll)")
        assert list(device.canvas().cells()) == [1]
        device.click(1)
        assert "no longer in the Set" in device.status
        device.press("Window")
        live.add_clip(live.add_track(), BASS, 1)
        device.press("Second Clip")
        assert (device.shows("Clip"), device.shows("Partner")) == ("Clip: bass", "bass")
        source = live.add_clip(track, MELODY)
        device.set(**{"Method": "Improvise", "Track Style": 1})
        assert "needs other clips" in settle("Vary")
        device.set(**{"Selection Only": 1, "Method": "Chimaera"})
        assert "no notes are selected" in settle("Vary")
        device.set(**{"Selection Only": 0}, Amount=80, Takes=1, Seed=8, Hold=1)
        assert device.evaluate("panel.amount") == 80
        device.set(Role="Bass", Lock="Rhythm", Length="2 Bars")
        assert settle("Vary").startswith("1 take of melody (bass in A minor) in Session scene 3")
        options = {"method": "chimaera", "partners": [BASS], "amount": 0.8, "takes": 1, "seed": 8}
        options |= {"role": "bass", "lock": "rhythm", "bars": 2, "feel": "funk"}
        assert takes_on(track, source) == expected(MELODY, **options)
        for button, words in [
            ("Next", "8-1"),
            ("Keep", "Kept"),
            ("Previous", "source"),
            ("Discard", "Removed"),
        ]:
            assert words in settle(button)
        device.set(Hold=0)
        status = settle("Vary")
        device.set(Hold=1)
        assert f"seed {device.controls['Seed'].value}." in status
        assert live.console == []
        device.press("Self-test")
        for _ in range(3):
            settle()
            live.skip(0.1)
        assert settle().startswith("Self-test passed")
        assert len(live.console) == 1


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    """Its own, so that every open request is this module's."""
    save_taste(home := tmp_path_factory.mktemp("home"), Taste(is_on=False))
    with Daemon(0, home, workers=1) as running:
        with Client(running.port) as client:
            client.find(300, ready=True)
        yield running


@pytest.fixture
def sources(tmp_path):
    return shutil.copytree(sources_folder(), tmp_path / "max_patches")


def test_every_cord_is_needed(open_live, daemon, sources):
    use_everything(open_live(), build_device(sources), daemon)
    text = (sources / PATCHER).read_text(encoding="utf-8")
    for index in range(len(json.loads(text)["patcher"]["lines"])):
        document = json.loads(text)
        del document["patcher"]["lines"][index]
        (sources / PATCHER).write_text(json.dumps(document), encoding="utf-8")
        with pytest.raises(AssertionError):
            use_everything(open_live(), build_device(sources), daemon)


@pytest.mark.parametrize(
    ("file", "right", "wrong"),
    [
        ("phasewalk.js", "TO_SENDER = 0, TO_RECEIVER = 1", "TO_SENDER = 1, TO_RECEIVER = 0"),
        ("phasewalk.js", "outlets = 3", "outlets = 2"),
        ("phasewalk.js", "var loaded", "let loaded"),
        ("phasewalk.clips.js", "get_all_notes_extended", "get_all_notes"),
        ("phasewalk.takes.js", "is_recording", "recording"),
        ("phasewalk.focus.js", 'view, "detail_clip"', 'view, "selected_clip"'),
        ("phasewalk.api.js", 'values === "" ? [] : [].concat(values)', "values"),
        ("phasewalk.api.js", "cursor.id = id;", 'cursor.id = "id " + id;'),
        ("phasewalk.clips.js", "BATCH = 96", "BATCH = 200"),
        (
            "phasewalk.clips.js",
            'update(clip, "looping", 1);\n    moveEnds(clip, LOOP, shape);',
            'update(clip, "looping", shape.looping);\n    moveEnds(clip, MARKERS, shape);',
        ),
        ("phasewalk.clips.js", "{notes: some}", "some"),
        ("phasewalk.notes.js", "mute: row.mute,", "mute: row.mute, note_id: 1,"),
        ("phasewalk.codec.js", "numbers.every(isWhole)", "numbers.every(Number.isInteger)"),
        (PATCHER, "prepend osc", "prepend net"),
    ],
)
def test_a_planted_fault_is_caught(open_live, daemon, sources, file, right, wrong):
    text = (sources / file).read_text(encoding="utf-8")
    assert right in text
    (sources / file).write_text(text.replace(right, wrong), encoding="utf-8")
    with pytest.raises((AssertionError, dukpy.JSRuntimeError)):
        use_everything(open_live(), build_device(sources), daemon)


def test_install_upgrades_its_own_device_and_no_other(tmp_path, amxd, capsys):
    path = tmp_path / "Gerät ♪" / "Phasewalk.amxd"
    for _ in range(2):
        assert main(["install", "--to", str(path.parent)]) == 0
    assert [p.read_bytes() for p in path.parent.iterdir()] == [amxd]
    path.write_bytes(b"someone's own device")
    assert main(["install", "--to", str(path.parent)]) == 1
    assert path.read_bytes() == b"someone's own device"
    assert "Rename it" in capsys.readouterr().err


def test_install_finds_the_user_library_wherever_it_is(tmp_path, monkeypatch, capsys):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.setenv("APPDATA", str(tmp_path / "Library" / "Preferences"))
    monkeypatch.setattr("platformdirs.user_documents_path", lambda: tmp_path / "Documents")
    assert main(["install"]) == 1
    assert "--to" in capsys.readouterr().err
    usual, moved = tmp_path / "Music/Ableton/User Library", tmp_path / "R&B/User Library"
    usual.mkdir(parents=True)
    moved.mkdir(parents=True)
    assert main(["install"]) == 0
    config = tmp_path / "Library/Preferences/Ableton/Live 12.1/Preferences/Library.cfg"
    config.parent.mkdir(parents=True)
    config.write_text(
        '<Ableton><ContentLibrary><UserLibrary><LibraryProject Id="0">'
        f'<ProjectName Value="User Library"/><ProjectPath Value="{tmp_path}/R&amp;B"/>'
        "</LibraryProject></UserLibrary></ContentLibrary></Ableton>",
        encoding="utf-8",
    )
    assert main(["install"]) == 0
    for library in (usual, moved):
        assert (library / "Presets/MIDI Effects/Max MIDI Effect/Phasewalk.amxd").is_file()
