"""A file's programs, pedals and bends are played and recorded with its notes."""

from itertools import count
from pathlib import Path

import mido
import pytest

from phasewalk import api
from phasewalk.cli.main import main
from phasewalk.duet.channels import Source
from phasewalk.duet.log import Log
from phasewalk.duet.loops import Loop
from phasewalk.duet.messages import CONTINUE, POSITION, STOP, Timed
from phasewalk.duet.settings import duet_settings
from tests.duet.playing import Driver, duet, ticking
from tests.material import MELODY, some


def control(number, value, channel=0):
    return 0xB0 | channel, number, value


def bend(coarse, channel=0):
    return 0xE0 | channel, 0, coarse


def struck(notes, channel=0):
    return [
        timed
        for n in notes
        for timed in (
            (n.start, (0x90 | channel, n.pitch, 90)),
            (n.start + 0.9 * n.duration, (0x80 | channel, n.pitch, 0)),
        )
    ]


def written(*tracks):
    """Each track is pairs of a beat and a message."""
    file = mido.MidiFile(ticks_per_beat=480)
    for number, timed in enumerate(tracks, 1):
        track, before = file.add_track(f"Part {number}"), 0
        for beat, message in sorted(timed, key=lambda pair: pair[0]):
            track.append(mido.Message.from_bytes(message, time=round(480 * beat) - before))
            before = round(480 * beat)
    file.save("in.mid")
    return "in.mid"


def recorded(source, *options):
    """By the name of each track, its beats and messages."""
    assert main(["jam", "--in", source, "--record", "out.mid", "--seed", "1", *options]) == 0
    file, tracks = mido.MidiFile("out.mid"), {}
    for track in file.tracks:
        now, tracks[track.name] = 0, []
        for message in track:
            now += message.time
            if not message.is_meta:
                beat = round(now / file.ticks_per_beat, 2)
                tracks[track.name].append((beat, tuple(message.bytes())))
    return tracks


def controls(timed):
    return [(beat, message) for beat, message in timed if message[0] >= 0xA0]


#: A bank, a program, and a bend range of 12 semitones.
SETUP = [control(0, 1), (0xC0, 33), control(101, 0), control(100, 0), control(6, 12)]
GESTURES = [(1, control(64, 90)), (3, control(64, 0)), (6.25, bend(127)), (7, bend(64))]
TUNE = [(0, message) for message in SETUP] + GESTURES + struck(MELODY.notes)


def test_a_loop_is_set_up_once_and_has_its_pedal_and_bends_in_every_lap():
    played = recorded(written(TUNE), "--evolve", "4", "--bars", "12")["Answer"]
    assert played[: len(SETUP)] == [(0, message) for message in SETUP]
    laps = [(beat + 16 * lap, message) for lap in range(3) for beat, message in GESTURES]
    assert controls(played)[len(SETUP) :] == laps
    first = [(beat, m) for beat, m in played if m[0] < 0xA0 and beat < 16]
    assert sorted(first) == sorted((round(beat, 2), m) for beat, m in struck(MELODY.notes))


def test_what_a_lap_leaves_off_rest_does_not_reach_into_the_next_or_past_the_end():
    left = [(0, control(64, 127)), (14, bend(0)), (15, control(1, 99))]
    tracks = recorded(written(left + struck(MELODY.notes)), "--evolve", "4", "--bars", "8")
    rests = {control(64, 0), bend(64), control(1, 0)}
    *seam, press = [message for beat, message in controls(tracks["Answer"]) if beat == 16]
    assert (set(seam), press) == (rests, control(64, 127))
    assert {message for beat, message in controls(tracks["Answer"]) if beat == 32} == rests


def test_one_clip_has_its_own_program_and_the_shared_setup_and_pedal_of_its_channel():
    source = written(
        [(0, control(7, 80)), (0, control(7, 70, 5))],
        [(0, (0xC0, 4)), *GESTURES, *struck(MELODY.notes[:4])],
        [(0, (0xC0, 33)), *struck(MELODY.notes)],
    )
    played = recorded(source, "--clip", "2", "--evolve", "4", "--bars", "4")["Answer"]
    assert sorted(controls(played)) == [(0, control(7, 80)), (0, (0xC0, 33)), *GESTURES[:2]]
    assert sum(message[0] == 0x90 for _, message in played) == len(MELODY.notes)


def test_an_mpe_loop_keeps_each_bend_with_its_note_through_takes_of_takes():
    timed = [(0, control(*pair)) for pair in ((101, 0), (100, 6), (6, 4))]
    for n, note in zip(count(), MELODY.notes):
        channel = 1 + n % 4
        # The size of a bend tells which pitch it belongs to.
        timed += [(note.start, bend(64, channel)), *struck([note], channel)]
        timed += [(note.start + 0.4 * note.duration, bend(note.pitch + 20, channel))]
    played = recorded(written(timed), "--evolve", "4", "--bars", "20")["Answer"]
    sounding, wheels, bent = {}, {}, [[] for _ in range(5)]
    for beat, (status, first, *rest) in played:
        if status >> 4 == 9:
            assert status & 15 not in sounding
            assert wheels.get(status & 15, 64) == 64
            sounding[status & 15] = first
        elif status >> 4 == 8:
            del sounding[status & 15]
        elif status >> 4 == 14:
            wheels[status & 15] = rest[0]
            if rest[0] != 64:
                bent[int(beat // 16)].append(sounding[status & 15] == rest[0] - 20)
    assert bent[0] == [True] * len(MELODY.notes)
    assert min(map(sum, bent)) > len(MELODY.notes) / 3
    assert [message for _, message in played].count(control(6, 4)) == 1
    assert len(api.read(Path("out.mid")).clips) == 1


def test_a_file_of_calls_has_its_controls():
    call = recorded(written(TUNE))["Call"]
    assert controls(call) == [(0, message) for message in SETUP] + GESTURES


@pytest.mark.parametrize("options", [(), ("--trade", "2")])
def test_an_answer_is_not_bent_faded_or_pedalled_by_the_file_that_waits_for_it(options):
    half = [note for note in MELODY.notes if note.start < 8]
    gap = 8 if options else 24
    left = [(7, bend(0)), (7, control(11, 5)), (7, control(64, 127))]
    again = [(beat + gap, message) for beat, message in struck(half)]
    tracks = recorded(written([(0, control(11, 100)), *left, *struck(half), *again]), *options)

    def state_at(beat):
        before = [message for at, message in controls(tracks["Call"]) if at <= beat]
        return set({message[:2]: message for message in before}.values())

    answers = [beat for beat, message in tracks["Answer"] if message[0] == 0x90]
    calls = [beat for beat, message in tracks["Call"] if message[0] == 0x90]
    for beat in some(answers):
        assert state_at(beat) == {bend(64), control(11, 100), control(64, 0)}
    assert answers[0] < calls[len(half)] < answers[-1]
    assert state_at(calls[len(half)]) == {message for _, message in left}


def looping(*tracks):
    source = Source(api.read(written(*tracks)))
    return Driver(Loop(source.channels(), duet_settings({}), Log()))


def test_a_stop_rests_the_controls_and_a_start_within_the_loop_catches_them_up():
    playing = looping(TUNE)
    playing.play([*ticking(2), Timed(1, (STOP,))], until=2)
    assert [message for _, message in controls(playing.sent)][-1] == control(64, 0)
    sent = playing.play([Timed(3, (POSITION, 26, 0)), *ticking(1, 3, first=CONTINUE)], until=3.1)
    assert [message for _, message in controls(sent)] == [*SETUP, control(64, 0), bend(127)]


def test_the_controls_hold_where_a_daw_stops_only_to_go_round_its_loop():
    playing = looping([(0, control(11, 60)), *struck(MELODY.notes)])
    seam = [Timed(1.999, (STOP,)), Timed(1.999, (POSITION, 0, 0))]
    sent = playing.play(ticking(4) + seam + ticking(4, 2, first=CONTINUE), until=3.9)
    assert controls(sent) == [(0, control(11, 60))]


def test_another_loop_brings_its_own_sound_at_the_bar_line_and_rests_the_channels_it_lacks():
    playing = looping(TUNE, [(0, bend(9, 1)), *struck(MELODY.notes, 1)])
    playing.play([], until=1)
    other = Source(api.read(written([(0, (0xC0, 5)), *struck(MELODY.notes)])))
    playing.machine.change(other.channels())
    sent = controls(playing.play([], until=3))
    assert sent == [(1.5, control(64, 0)), (2, bend(64, 1)), (2, (0xC0, 5))]


def test_a_song_made_from_a_file_has_the_loops_controls_in_its_own_laps():
    piece = api.read(written(TUNE))
    (channel,) = Source(piece).channels(song := api.arrange(piece, seed=1).takes[0])
    assert len(channel.clip.notes) == len(song.parts[0].clip.notes)
    presses = [beat for beat, message in channel.controls if message == control(64, 90)]
    assert {section.start + 1 for section in song.sections} <= set(presses)


def test_every_control_that_thru_left_off_rest_goes_back_and_knobs_stay():
    moved = [bend(100), (0xD0, 50), (0xA0, 60, 50), control(11, 3), control(7, 20), (0xC0, 3)]
    moved += [control(number, 99) for number in (1, 2, 64, 65, 66, 67, 68, 69)]
    playing = Driver(duet(thru=True))
    playing.play([Timed(0, message) for message in moved])
    assert playing.machine.close(1) == [
        *(bend(64), (0xD0, 0), (0xA0, 60, 0), control(11, 127)),
        *(control(number, 0) for number in (1, 2, 64, 65, 66, 67, 68, 69)),
    ]
