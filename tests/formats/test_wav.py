import io
import json
import wave
from pathlib import Path

import numpy as np
import pytest

from phasewalk import api
from phasewalk.cli.main import main
from phasewalk.formats.wav import RATE, encode_wav
from phasewalk.music.clip import Clip, Note
from tests.material import BASS, DRUMS, midi_file


def samples(data):
    with wave.open(io.BytesIO(data)) as file:
        return np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768


def loudest_hertz(sound):
    return np.abs(np.fft.rfft(sound, RATE)).argmax()


def test_notes_sound_at_their_pitch_and_follow_the_tempo():
    clip = Clip(
        (Note(69, 0, 1), Note(57, 3, 1), Note(60, 1.5, 1, mute=True)), 4, tempos=((0, 120), (2, 60))
    )
    sound = samples(encode_wav([clip], ["melody"]))
    assert loudest_hertz(sound[: RATE // 2]) == pytest.approx(440, abs=1)
    assert not sound[int(0.6 * RATE) : 2 * RATE].any()
    assert loudest_hertz(sound[2 * RATE : 3 * RATE]) == pytest.approx(220, abs=1)


def test_a_kick_is_low_a_hat_is_high_and_nothing_clips():
    kick, hat = (
        samples(encode_wav([Clip((Note(pad, 0, 0.1),), 1)], ["drums"])) for pad in (36, 42)
    )
    assert loudest_hertz(kick) < 100 < 5000 < loudest_hertz(hat)
    pile = Clip(tuple(Note(pitch, 0, 1, 127) for pitch in range(30, 100)), 1)
    assert np.abs(samples(encode_wav([pile], ["piano"]))).max() == pytest.approx(0.8, abs=0.01)


def test_vary_wav_writes_the_same_audio(capsys):
    source = midi_file("drums.mid", DRUMS)
    assert main(["vary", str(source), "--wav", "--seed", "1", "--takes", "1", "--json"]) == 0
    (take,) = json.loads(capsys.readouterr().out)[0]["takes"]
    clips = [part.clip for part in api.vary(source, seed=1, takes=1).takes[0].parts]
    assert Path(take["wav"]).read_bytes() == encode_wav(clips, ["drums"])


def test_the_band_loops_along_at_the_takes_tempo_and_the_source_plays_first():
    tune = Clip((Note(72, 0, 0.5),), 4, tempos=((0, 60),))
    other = Clip((Note(76, 0, 0.5),), 4, tempos=((0, 60),))
    # A loop of two bars that starts at its clip's third bar, as one from Live may.
    band = Clip((Note(36, 2, 0.1), Note(36, 14, 0.1)), 8, 8, percussion=True, loops=True)
    sound = samples(encode_wav([other], ["melody"], [band], [tune]))
    loud = [s for s in range(len(sound) // RATE) if np.abs(sound[s * RATE :][:RATE]).max() > 0.1]
    assert loud == [0, 4, 6, 8, 12, 14]
    peaks = [np.abs(np.fft.rfft(sound[s * RATE :][:RATE])).argmax() for s in (0, 8)]
    assert peaks == [523, 659]


def test_vary_plays_the_parts_that_it_fitted_and_compares(capsys):
    source, beat = midi_file("bass.mid", BASS), midi_file("drums.mid", DRUMS)
    words = ["vary", str(source), "--fit", str(beat), "--seed", "1", "--takes", "1", "--json"]
    clips = [api.vary(source, fit=[beat], seed=1, takes=1).takes[0].parts[0].clip]
    for option, before in (("--wav", ()), ("--compare", api.read(source).clips)):
        assert main([*words, option]) == 0
        (take,) = json.loads(capsys.readouterr().out)[0]["takes"]
        expected = encode_wav(clips, ["bass"], api.read(beat).clips, before)
        assert Path(take["wav"]).read_bytes() == expected
