// What sounds with a clip: a loop for each other track, lined up with the clip's own loop.

// Live is given a pause after this many tracks.
var TRACKS_AT_ONCE = 4;

// Steps that fill `band`, which is {clips, notes, hidden}. `hidden` names tracks that were left out.
// `scene` is 0 for a clip in the Arrangement.
function hearingSteps(source, scene, band) {
    var own = source.track, tracks = childIds(song(), "tracks");
    var place = placeOf(source.id, source.shape), semitones = transpositionOf(own) || 0;
    var slots = scene ? childIds(scene, "clip_slots") : null;
    function hearAll(clipsOn) {
        return batches(tracks, function (some) {
            some.forEach(function (track) {
                var clips = track === own ? [] : clipsOn(track).filter(isSounding);
                if (clips.length && isAudible(track)) {
                    hear(band, track, clips, place, semitones);
                }
            });
        }, TRACKS_AT_ONCE);
    }
    if (!slots) {
        return hearAll(function (track) {
            return holdsMidi(track) ? clipsBetween(track, place.start, Math.min(place.end, place.start + place.most)) : [];
        });
    }
    var isAlone = true;
    var steps = hearAll(function (track) {
        var slot = slots[tracks.indexOf(track)], clip = clipIn(slot);
        isAlone = isAlone && !clip;
        // With no stop button, the clip from an earlier scene plays on.
        return [clip || (numberOf(slot, "has_stop_button") ? 0 : heardOn(track))];
    });
    // A clip that is alone in its scene is being tried over whatever plays.
    return steps.concat(function () {
        if (isAlone) {
            band.clips = [];
            band.notes = 0;
            band.hidden = [];
            stepsNext(hearAll(function (track) { return [heardOn(track)]; }));
        }
    });
}

function newBand() {
    return {clips: [], notes: 0, hidden: []};
}

// A take lies below the song, and belongs with the scene of its source or empty slot. 0 in the Arrangement.
function homeScene(clip) {
    var index = sceneOf(clip), take = index >= 0 && takeOf(clip), job = take && !isInSong(index) && take.job;
    var made = job && madeJobs[job.key];
    if (made && exists(made.scene)) {
        return made.scene;
    }
    var source = job ? sourceOf(job) : 0;
    return sceneIds()[source ? sceneOf(source) : index] || 0;
}

function isSounding(clip) {
    return clip !== 0 && numberOf(clip, "is_midi_clip") && !numberOf(clip, "muted");
}

function isAudible(track) {
    if (numberOf(track, "muted_via_solo") && !numberOf(track, "solo")) {
        return false;
    }
    for (var each = track; each; each = childId(each, "group_track")) {
        if (numberOf(each, "mute")) {
            return false;
        }
    }
    return true;
}

// When a clip plays, in beats of the song or from its launch, and how far into its loop it starts.
// An empty slot has no clip, and gives its `shape`.
function placeOf(clip, shape) {
    var isLaunched = !clip || isInSession(clip);
    shape = shape || shapeOf(clip);
    var place = {
        shape: shape,
        length: shape.loop_end - shape.loop_start,
        offset: shape.looping ? shape.start_marker - shape.loop_start : 0,
        isLaunched: isLaunched,
        start: isLaunched ? 0 : numberOf(clip, "start_time")
    };
    place.end = isLaunched ? Infinity : numberOf(clip, "end_time");
    place.most = Math.max(Math.floor(MOST_BEATS_HEARD / place.length), 1) * place.length;
    return place;
}

function hear(band, track, clips, source, ownSemitones) {
    var semitones = transpositionOf(track), drums = drumDevicesOn(track), isDrums = drums.length > 0;
    if (semitones === null) {
        band.hidden.push(nameOf(track));
        return;
    }
    var first = placeOf(clips[0]), span = source.isLaunched ? first.length : source.end - source.start;
    var laps = Math.ceil(span / source.length - 1e-9) * source.length;
    var length = Math.min(source.isLaunched && first.shape.looping ? span : laps, source.most);
    var until = Math.min(source.start + length, source.end), notes = [];
    clips.forEach(function (clip, n) {
        playedBetween(clip, n ? placeOf(clip) : first, source.start, until, isDrums).forEach(function (note) {
            note.pitch += isDrums ? 0 : semitones - ownSemitones;
            note.start_time = ((note.start_time - source.start + source.offset) % length + length) % length;
            if (note.pitch >= 0 && note.pitch < 128) {
                notes.push(note);
            }
        });
    });
    var fits = band.notes + notes.length <= MOST_NOTES_HEARD && band.clips.length < MOST_TRACKS_HEARD;
    if (notes.length && fits) {
        band.notes += notes.length;
        band.clips.push({
            label: nameOf(track), name: partName(clips[0], track), notes: notes, start: 0, end: length, loops: 1,
            percussion: isDrums, pads: padRows(drums, notes, false),
            numerator: source.shape.signature_numerator, denominator: source.shape.signature_denominator,
            tempo: numberOf(song(), "tempo"), scale: 0, selection: []
        });
    }
}

// The notes that sound between these beats, cut to them.
function playedBetween(clip, place, from, until, isDrums) {
    var start = Math.max(from, place.start), end = Math.min(until, place.end), shape = place.shape;
    var zero = place.start - place.offset, notes = start < end ? notesOf(clip) : [], played = [];
    var lap = shape.looping ? Math.max(Math.floor((start - zero) / place.length), 0) : 0;
    var stop = shape.looping ? Math.ceil((end - zero) / place.length) : 1;
    function play(note) {
        var shift = zero + lap * place.length - shape.loop_start, onset = note.start_time + shift;
        var first = Math.max(onset, start);
        var last = Math.min(Math.min(note.start_time + note.duration, shape.loop_end) + shift, end);
        if (!note.mute && note.start_time >= shape.loop_start && first < last && (first === onset || !isDrums)) {
            played.push({
                pitch: note.pitch, start_time: first, duration: last - first, velocity: note.velocity,
                mute: 0, probability: 1, velocity_deviation: 0, release_velocity: 64
            });
        }
    }
    for (; lap < stop && played.length <= MOST_NOTES_HEARD; lap++) {
        notes.forEach(play);
    }
    return played;
}

function heardText(band, isNew) {
    var names = band.clips.map(function (clip) { return clip.label; });
    var some = names.length > 4 ? names.slice(0, 3).concat((names.length - 3) + " more") : names;
    return [
        names.length ? "Heard with " + some.join(", ") + "." : isNew ? "No other MIDI clip was heard." : "",
        band.hidden.length ? "Not heard, as a MIDI effect changes the notes: " + band.hidden.join(", ") + "." : ""
    ].filter(Boolean).join(" ");
}
