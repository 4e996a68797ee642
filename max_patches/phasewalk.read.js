// Reading a clip from Live.

var MOST_SIBLINGS = 32;

// It may not exist.
function openClip() {
    var clip = byPath("live_set view detail_clip");
    if (!exists(clip)) {
        clip = byPath("live_set view highlighted_clip_slot clip");
    }
    return byId(idOf(clip));
}

function selectedClip() {
    var clip = openClip();
    if (!exists(clip)) {
        throw new Refusal("No clip is selected. Click a MIDI clip first.");
    }
    return clip;
}

function labelOf(clip) {
    return nameOf(clip) || nameOf(trackOf(clip));
}

// The places, among the clip's notes, of those that are selected.
function selectionOf(source) {
    var chosen = {};
    JSON.parse(String(byId(source.id).call("get_selected_notes_extended"))).notes
        .forEach(function (note) { chosen[note.note_id] = true; });
    var places = [];
    source.notes.forEach(function (note, place) {
        if (chosen[note.note_id]) {
            places.push(place);
        }
    });
    if (!places.length) {
        throw new Refusal("Selection Only is on, and no notes are selected. Select some.");
    }
    return places;
}

function readClip(clip) {
    // Asking an audio clip for its notes crashes older versions of Live.
    if (!numberOf(clip, "is_midi_clip")) {
        throw new Refusal("That is an audio clip. Select a MIDI clip.");
    }
    if (numberOf(clip, "is_recording")) {
        throw new Refusal("That clip is recording. Stop the recording first.");
    }
    var json = notesJson(clip);
    var track = trackOf(clip);
    var read = {
        id: idOf(clip),
        label: labelOf(clip),
        json: json,
        notes: JSON.parse(json).notes,
        // With the loop off, these two are the clip's start and end.
        start: numberOf(clip, "loop_start"),
        end: numberOf(clip, "loop_end"),
        loops: numberOf(clip, "looping"),
        numerator: numberOf(clip, "signature_numerator"),
        denominator: numberOf(clip, "signature_denominator"),
        percussion: hasDrumRack(track),
        tempo: numberOf(byPath("live_set"), "tempo"),
        scale: hostScale(),
        selection: []
    };
    checkSize(read);
    return read;
}

// The user's other clips on the source's track, as many as one request can carry.
function readSiblings(source) {
    var track = trackOf(byId(source.id)), siblings = [], seen = {}, room = MOST_NOTES;
    var ids = childIds(track, "clip_slots").map(function (id) { return idOf(clipIn(byId(id))); });
    seen[contentOf(source)] = true;
    ids.concat(childIds(track, "arrangement_clips")).forEach(function (id) {
        var clip = id && siblings.length < MOST_SIBLINGS ? byId(id) : null;
        if (clip && !TAKE_NAME.test(nameOf(clip))) {
            var read = readIfPossible(clip);
            if (read && !seen[contentOf(read)] && read.notes.length <= room && playsANote(read)) {
                seen[contentOf(read)] = true;
                room -= read.notes.length;
                siblings.push(read);
            }
        }
    });
    if (!siblings.length) {
        throw new Refusal("Track Style needs other clips of yours on this track. Or turn it off.");
    }
    return siblings;
}

// A loop copied all through an arrangement teaches no more than one copy does.
function contentOf(clip) {
    return clip.notes.map(keyOf).sort().join();
}

function readIfPossible(clip) {
    try {
        return readClip(clip);
    } catch (problem) {
        if (problem instanceof Refusal) {
            return null;
        }
        throw problem;
    }
}

function playsANote(clip) {
    return clip.notes.some(function (note) {
        return !note.mute && note.start_time >= clip.start && note.start_time < clip.end;
    });
}

function checkSize(clip) {
    if (!clip.notes.length) {
        throw new Refusal("That clip has no notes. Select one that has.");
    }
    if (clip.notes.length > MOST_NOTES) {
        throw new Refusal("That clip has over " + MOST_NOTES + " notes. Split it.");
    }
    var reach = clip.notes.reduce(function (most, note) {
        return Math.max(most, -note.start_time, note.start_time, note.duration);
    }, Math.max(-clip.start, clip.end, clip.end - clip.start));
    if (reach > MOST_BEATS) {
        throw new Refusal("That clip is over " + MOST_BEATS + " beats long. Crop or split it.");
    }
}

// A Drum Rack may sit inside other racks.
function hasDrumRack(holder) {
    return childIds(holder, "devices").some(function (id) {
        var device = byId(id);
        if (numberOf(device, "can_have_drum_pads")) {
            return true;
        }
        return numberOf(device, "can_have_chains") &&
            childIds(device, "chains").some(function (chain) { return hasDrumRack(byId(chain)); });
    });
}

// One bit for each pitch class, or 0: a Set is in C major until someone turns scale mode on.
function hostScale() {
    var song = byPath("live_set");
    if (!offers(song, "scale_mode") || !numberOf(song, "scale_mode")) {
        return 0;
    }
    var root = numberOf(song, "root_note");
    return song.get("scale_intervals").reduce(function (bits, interval) {
        return bits | (1 << ((root + Number(interval)) % 12));
    }, 0);
}
