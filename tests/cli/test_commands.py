import json
from pathlib import Path

import pytest
from msgspec.structs import replace

from phasewalk import api
from phasewalk.cli.main import main
from phasewalk.parameters import SEED, shown
from phasewalk.report.parameters import ANALYSIS
from phasewalk.variation.settings import PARAMETERS
from tests.material import BASS, EXAMPLES, MELODY, midi_file


@pytest.fixture
def run(capsys):
    def run(*arguments, status=0):
        assert main([str(argument) for argument in arguments]) == status
        printed = capsys.readouterr()
        assert printed.err.count("\n") == (status != 0)
        return json.loads(printed.out) if "--json" in arguments else printed.err or printed.out

    return run


def contents(records):
    return [Path(take["path"]).read_bytes() for record in records for take in record["takes"]]


def test_vary_writes_four_takes_and_shows_the_seed_that_repeats_them(run):
    source = midi_file("mélodie 1.mid", MELODY)
    (record,) = first = run("vary", source, "--json")
    seed = record["takes"][0]["seed"]
    assert record["source"] == str(source)
    assert [set(take) for take in record["takes"]] == [
        {"path", "method", "seed", "change", "idea"}
    ] * 4
    assert contents(run("vary", source, "--seed", seed, "--json")) == contents(first)
    assert f"seed {seed}" in run("vary", source, "--seed", seed)
    assert len(list(Path("phasewalk-takes").iterdir())) == 12, "nothing is overwritten"


def test_send_writes_the_files_that_vary_writes(run, daemon):
    source = midi_file("band.mid", *EXAMPLES)
    options = [source, "--seed", 3, "--clip", "melody", "--with", f"{source}:2", "--json"]
    sent = run("send", *options, "--port", daemon.port)
    assert contents(sent) == contents(run("vary", *options))
    assert {take["method"] for take in sent[0]["takes"]} == {"chimaera"}


def test_a_folder_run_skips_takes_and_carries_on_past_a_bad_file(run):
    midi_file("loops/a/loop.MID", MELODY)
    midi_file("loops/b/loop.mid", BASS)
    Path("loops/a/._loop.MID").write_bytes(b"resource fork")
    Path("loops/a/broken.mid").write_bytes(b"")
    for _ in range(2):
        records = run("vary", "loops", "--out", "loops/takes", "--takes", 1, "--json", status=1)
        assert [sorted(record)[0] for record in records] == ["error", "remarks", "remarks"]
    assert Path(records[2]["takes"][0]["path"]).parent == Path("loops/takes/b")


def test_clips_lists_each_part(run):
    source = midi_file("band.mid", *EXAMPLES[:3], replace(EXAMPLES[3], name=""))
    records = run("clips", source, "--json")
    assert [record["name"] for record in records] == ["melody", "bass", "chords", "band"]
    drums = {
        "clip": 4,
        "name": "band",
        "role": "drums",
        "beats": 16,
        "notes": len(EXAMPLES[3].notes),
    }
    heard = {"loop": {"start": 0, "beats": 16}, "tied_to": [2], "findings": ["kick locked to bass"]}
    assert records[3] == {"source": str(source), **drums, **heard}


def test_names_cannot_steer_the_terminal_or_a_path(run):
    hostile = replace(MELODY, name="../\x1b[2J\nx")
    assert "\x1b" not in run("clips", midi_file("x.mid", hostile))
    assert api.save(hostile, api.vary(hostile).takes[0], "out").parent == Path("out")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["vary", "absent.mid"], "does not exist"),
        (["vary", "empty.mid"], "is empty"),
        (["clips", "cut.mid"], "ends too early"),
        (["vary", "text.mid"], "not a MIDI file"),
        (["vary", "silent.mid"], "no notes"),
        (["vary", "nothing"], "no music files"),
        (["vary", "good.mid:1"], "pick the clip with --clip"),
        (["vary", "good.mid", "--method", "wobble"], "Use auto, walk"),
        (["vary", "good.mid", "--amount", "-1"], "from 0 to 1"),
        (["vary", "good.mid", "--set", "drafts"], "KEY=VALUE"),
        (["vary", "good.mid", "--clip", "3"], "Give 1 for melody"),
        (["vary", "good.mid", "--method", "chimaera"], "--with"),
        (["vary", "good.mid", "--with", "absent.mid"], "does not exist"),
        (["vary", "good.mid", "--out", "good.mid"], "Choose another folder"),
        (["vary", "good.mid", "--measures", "9"], "no bar 9 in 4 bars"),
        (["vary", "good.mid", "--measures", "3-2"], "like 17-24"),
        (["vary", "good.mid", "--scale", "H dur"], "like E minor"),
        (["vary", "good.mid", "--method", "sieve"], "--scale or --with"),
        (["vary", "good.mid", "--set", "flow.notes=9"], "Add --raw"),
        (["serve", "--port", "eighty"], "from 1024 to 65535"),
        (["tui"], "needs a terminal"),
    ],
)
def test_bad_input_gets_one_line(run, arguments, words):
    good = midi_file("good.mid", MELODY).read_bytes()
    midi_file("silent.mid", replace(MELODY, notes=()))
    Path("nothing").mkdir()
    for name, data in {"empty": b"", "cut": good[:60], "text": b"la la"}.items():
        Path(f"{name}.mid").write_bytes(data)
    assert words in run(*arguments, status=1)
    assert Path("good.mid").read_bytes() == good


@pytest.mark.parametrize("arguments", [["vary"], ["vary", "x.mid", "--wobble"], ["wobble"]])
def test_bad_usage_gets_one_line(run, arguments):
    assert "--help" in run(*arguments, status=2)


def test_an_absent_daemon_gets_one_line(run, free_port):
    error = run("send", midi_file("a.mid", MELODY), "--port", free_port, status=1)
    assert f"No daemon answers on port {free_port}" in error


def test_parameters_lists_methods_and_values(run):
    listing = run("parameters")
    assert "rotate.what=any" in listing
    for parameter in (*PARAMETERS, *ANALYSIS):
        default = " (drawn)" if parameter is SEED else f"={shown(parameter.default)}"
        meaning = f"{parameter.help} Use {parameter.allowed}."
        assert f"  {parameter.name}{default}\n      {meaning}" in listing


def test_demo_without_a_terminal_writes_takes_and_exits(run):
    assert run("demo", "--out", "demo").count("4 takes") == 4
    assert len(list(Path("demo").glob("*.mid"))) == 24
    assert len(api.read(next(Path("demo").glob("new-add-*"))).clips) == 4


def test_a_recipe_rebuilds_its_take(run):
    source, other = midi_file("band.mid", *EXAMPLES), midi_file("other.mid", BASS)
    options = ["--clip", 2, "--lock", "rhythm", "--measures", "3-7", "--bars", 8, "--scale", "Am"]
    (record,) = run("vary", source, *options, "--set", "walk.gravity=0.1", "--json")
    third = Path(record["takes"][2]["path"])
    assert contents(run("vary", source, "--recipe", third, "--json")) == [third.read_bytes()]
    Path("r.json").write_text(api.read(third).recipe, encoding="utf-8-sig")
    assert contents(run("vary", source, "--recipe", "r.json", "--json")) == [third.read_bytes()]
    assert api.rebuild(source, third).takes[0].recipe == api.read(third).recipe
    assert "only its settings were used" in run("vary", other, "--recipe", third)
    assert "carries no recipe" in run("vary", source, "--recipe", other, status=1)


def test_a_recipe_of_format_1_still_opens(run):
    recipe = {"format": 1, "version": "0.1.0", "sources": [], "partners": [], "varied": [0]}
    recipe |= {"settings": {"method": "rotate", "seed": 12, "takes": 1}, "take": 1}
    Path("r.json").write_text(json.dumps(recipe), encoding="utf-8")
    assert "rotate-12-1" in run("vary", midi_file("a.mid", MELODY), "--recipe", "r.json")
    Path("r.json").write_text(json.dumps(recipe | {"format": 2}), encoding="utf-8")
    assert "Upgrade" in run("vary", "a.mid", "--recipe", "r.json", status=1)


def test_a_tilde_and_a_star_work_where_no_shell_expands_them(run, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(Path("me").resolve()))
    for name in ("[a] one", "[a] two", "._[a] one", "other"):
        midi_file(f"me/{name}.mid", MELODY)
    records = run("vary", "~/[a]*.mid", "--with", "~/other.mid:1", "--out=~/takes", "--json")
    assert [Path(record["source"]).stem for record in records] == ["[a] one", "[a] two"]
    assert api.save("~/other.mid", api.vary("~/other.mid").takes[0], "~/takes").is_file()
    assert len(list(Path("me/takes").iterdir())) == 9
    assert not Path("~").exists()


def test_the_history_knows_a_file_by_its_name(run, daemon, home):
    run("send", midi_file("summer riff.mid", BASS), "--takes", 1, "--port", daemon.port)
    (job,) = run("history", "--find", "summer", "--json")
    assert job["source"] == "summer riff: bass"
    assert "summer riff-" in run("history", "export", job["id"])


def test_a_failure_names_the_tuned_values(run, daemon, home):
    run("presets", "tune", "measures=9-12")
    error = run("send", midi_file("a.mid", BASS), "--port", daemon.port, status=1)
    assert "drop the tuned measures=9-12" in error


def test_slips_in_python_work_or_say_what_is_wrong():
    band = midi_file("band.mid", *EXAMPLES)
    result = api.vary(MELODY, method="chimaera", partners=str(band), takes=1)
    with pytest.raises(api.PhasewalkError, match="Result is no take"):
        api.save(MELODY, result, "takes")
    with pytest.raises(api.PhasewalkError, match="not of that source"):
        api.save(band, result.takes[0], "takes")
    with pytest.raises(api.PhasewalkError, match="is no Clip"):
        api.surprise(band)
