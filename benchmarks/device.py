"""What the device asks of Live, and what it gets back, in the simulated Live."""

from contextlib import closing, contextmanager

from msgspec.structs import replace

from benchmarks.daemon import daemon_process
from benchmarks.tools import percent, require_collection
from phasewalk import api
from phasewalk.live.build import build_device
from tests.material import BASS, DATA, EXAMPLES, long_line
from tests.promises import clash_beats
from tests.simlive.live import Live, clips_on, notes_of
from tests.simlive.model import ONE_BAR, RackDevice
from tools.pages import table


@contextmanager
def session(port, scenes=8):
    with closing(Live(scenes=scenes)) as live:
        device = live.load(build_device(), Port=port, Seed=1, Hold=1)
        device.wait_for_link()
        device.press("Window")
        yield live, device


def add(live, clip, scenes=(0,)):
    """On a track of its own. A scene of None is the next place in the Arrangement."""
    track = live.add_track(clip.name)
    if clip.percussion:
        RackDevice(track, drums=True)
    made = [live.add_clip(track, clip, scene) for scene in scenes]
    for n, each in enumerate(made):
        each.start_time = n * clip.length * each.is_arrangement_clip
    return made[len(made) // 2]


def counts(live, device, button):
    before = live.api.calls
    device.press(button)
    spells = [live.api.calls - before]
    while "..." in device.status:
        before = live.api.calls
        live.tick(0.001)
        spells.append(live.api.calls - before)
    assert "seed 1" in device.status, device.status
    drawing = []
    while device.evaluate("preview.isStale || preview.steps.length"):
        before = live.api.calls
        live.tick(0.001)
        drawing.append(live.api.calls - before)
    most = max(spells + drawing)
    return [f"{sum(spells):,}", f"{sum(drawing):,}", most, live.api.largest_write]


def calls():
    """The device's calls to the simulated Live's API, for one press that makes four takes.

    The device hands control back to Live between spells of work. "Most without a pause" is the
    calls of the largest spell. The piano roll is drawn after the takes are written, and its calls
    are under "Then to draw". The Arrangement has 40 tracks.
    """
    rows = []
    with daemon_process() as (port, *_):
        for notes in (64, 5000):
            with session(port) as (live, device):
                add(live, long_line(notes))
                rows.append([f"Vary, {notes:,} notes", *counts(live, device, "Vary")])
        with session(port) as (live, device):
            for clip in EXAMPLES:
                add(live, clip)
            RackDevice(track := live.add_track(), drums=True, pads={36: "Kick", 38: "Snare"})
            live.select_slot(track, 0)
            rows.append(["Vary, an empty slot with a Drum Rack", *counts(live, device, "Vary")])
        for button, name, places in (
            ("Vary", "40 tracks of 200 scenes, all full", range(200)),
            ("Vary Scene", "the same Set", range(200)),
            ("Vary", "an Arrangement of 2,000 clips", [None] * 50),
        ):
            with session(port, 200) as (live, device):
                for n in range(40):
                    clip = EXAMPLES[n % 4]
                    source = add(live, replace(clip, notes=clip.notes[:16]), places)
                live.select(source)
                rows.append([f"{button}, {name}", *counts(live, device, button)])
    heading = ["Press", "API calls", "Then to draw", "Most without a pause"]
    return table([*heading, "Most notes in one write"], rows)


def writes():
    """The API calls that change the Set, for one press in the simulated Live.

    Each may be an Undo step. The scene holds the four example loops, and Vary takes the melody.
    Takes are duplicates of their source when the loops have envelopes, and otherwise new clips.
    """
    rows = []
    with daemon_process() as (port, *_):
        presses = [(button, button, "Session") for button in ("Vary", "Vary Scene", "Arrange")]
        presses.append(("Arrange, in the Arrangement", "Arrange", "Arrangement"))
        for name, button, place in presses:
            rows.append([name])
            for has_envelopes in (0, 1):
                with session(port) as (live, device):
                    sources = [add(live, clip) for clip in EXAMPLES]
                    for source in sources:
                        source.has_envelopes = has_envelopes
                    live.select(sources[0])
                    device.set(**{"Song To": place})
                    assert "seed 1" in device.use(button), device.status
                    rows[-1].append(live.api.edits)
    return table(["Press", "Writes to new clips", "Writes to duplicates"], rows)


def tidying():
    """What six presses leave in the simulated Live when no take is kept, with Tidy off and on.

    The Set starts with 8 scenes and the four example loops. A write is an API call that changes the
    Set.
    """
    rows = []
    with daemon_process() as (port, *_):
        for button in ("Vary", "Vary Scene", "Arrange"):
            for tidies in (0, 1):
                with session(port) as (live, device):
                    sources = [add(live, clip) for clip in EXAMPLES]
                    live.select(sources[0])
                    edits = []
                    for seed in range(1, 7):
                        device.set(Seed=seed, Tidy=tidies)
                        before = live.api.edits
                        assert f"seed {seed}" in device.use(button), device.status
                        edits.append(live.api.edits - before)
                    clips = sum(len(clips_on(track)) for track in live.song.tracks)
                    sizes = [len(live.song.scenes), clips, edits[0], edits[-1]]
                    rows.append([button, "On" if tidies else "Off", *sizes])
    heading = ["Six presses", "Tidy", "Scenes", "Clips", "Writes, first press", "Writes, sixth"]
    return table(heading, rows)


def rubs():
    """How often a take clashes with the other parts for longer than its source does.

    The bass, chords and lead of each real scene are varied in turn, through the device in the
    simulated Live. A part rubs for as long as its notes lie a semitone, a tritone or a major
    seventh from another pitched part's, in any octave.
    """
    require_collection()
    worse = {"Bass": [], "Chords": [], "Lead": []}
    with daemon_process() as (port, *_):
        for path in sorted((DATA / "scenes").glob("*.mid")):
            clips = api.read(path).clips
            with session(port) as (live, device):
                sources = {clip.name: add(live, clip) for clip in clips}
                for name, flags in worse.items():
                    live.select(sources[name])
                    device.vary()
                    band = [n for c in clips if c.name in worse.keys() - {name} for n in c.notes]
                    own, *takes = (
                        clash_beats(band + notes) - clash_beats(notes)
                        for notes in map(notes_of, clips_on(sources[name].track).values())
                    )
                    flags += [take > own + 1e-3 for take in takes]
    rows = [[name, len(flags), percent(flags)] for name, flags in worse.items()]
    return table(["Part", "Takes", "Rub more than their source"], rows)


def evolving():
    """An hour of Evolve on a four-bar bass at 120 BPM, in the simulated Live.

    - On time: the launches that fall at the end of the loop.
    - Edits: the API calls that change the Set after the first takes are written.
    - Most takes: on the track, counted after each minute if the amount moves, or else after the
      hour.
    - Clips and scenes left: those added that remain after Evolve has ended.
    """
    rows = []
    with daemon_process() as (port, *_):
        for name, minutes in (("Left alone", 60), ("Amount moved every minute", 1)):
            with session(port) as (live, device):
                live.song.clip_trigger_quantization = ONE_BAR
                track, most = add(live, BASS).track, 0
                device.use("Evolve")
                edits = live.api.edits
                for n in range(60 // minutes):
                    if n:
                        device.set(Amount=30 + n)
                    live.play(120 * minutes, step=1)
                    most = max(most, len(clips_on(track)))
                edits, on_time = (
                    live.api.edits - edits,
                    [b % 16 == 0 for b, _ in live.song.launches],
                )
                device.press("Evolve")
                live.play(20)
                left = len(clips_on(track)) - 1 + len(live.song.scenes) - 8
                rows.append(
                    [name, len(on_time) - 1, percent(on_time), f"{edits:,}", most - 1, left]
                )
    heading = ["An hour", "Launches", "On time", "Edits", "Most takes", "Clips and scenes left"]
    return table(heading, rows)
