// Reading the clips that a request carries.

var MOST_SIBLINGS = 32;
var MAJOR = [0, 2, 4, 5, 7, 9, 11];

function selectedClip() {
    var clip = openClip();
    if (!clip) {
        throw new Refusal("No clip is selected. Click a MIDI clip first.");
    }
    return clip;
}

// What Vary works on: a clip, which may be empty, or an empty slot.
function selectedSource() {
    var slot = openClip() ? 0 : highlightedEmptySlot();
    return slot ? readEmptySlot(slot) : readEvenIfEmpty(selectedClip());
}

function labelOf(clip) {
    return nameOf(clip) || nameOf(trackOf(clip));
}

// What the daemon calls the part, and judges it by. A clip is often named for its section, so its name
// counts only if Live has named the track: "2-MIDI", or for its instrument, as "2-Simpler".
function partName(clip, track) {
    var name = nameOf(track), isBlank = /^(\d+[- ])?MIDI$|^$/.test(name);
    var own = isBlank || /^\d\d?-/.test(name) ? nameOf(clip) : "";
    if (!own) {
        return name;
    }
    own = sourceLabel(own);
    return isBlank ? own : name.indexOf(own) < 0 ? name + " (" + own + ")" : name;
}

// The places, among the clip's notes, of those that are selected.
function selectionOf(source) {
    var chosen = {};
    selectedNoteIds(source.id).forEach(function (noteId) { chosen[noteId] = true; });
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
    var read = readEvenIfEmpty(clip);
    if (isNewPart(read)) {
        throw new Refusal("That clip has no notes. Select one that has, or press Vary to write some.");
    }
    return read;
}

function readEvenIfEmpty(clip) {
    // Asking an audio clip for its notes crashes older versions of Live.
    if (!numberOf(clip, "is_midi_clip")) {
        throw new Refusal("That is an audio clip. Select a MIDI clip.");
    }
    if (isRecording(clip)) {
        throw new Refusal("That clip is recording. Stop the recording first.");
    }
    var read = partOn(trackOf(clip), shapeOf(clip));
    read.id = clip;
    read.label = labelOf(clip);
    read.name = partName(clip, read.track);
    read.notes = notesOf(clip);
    read.once = !read.loops && isInSession(clip);
    checkSize(read);
    return read;
}

// With no clip, and so no notes.
function partOn(track, shape) {
    var drums = drumDevicesOn(track);
    return {
        id: 0,
        track: track,
        name: nameOf(track),
        notes: [],
        shape: shape,
        // With the loop off, these two are the clip's start and end.
        start: shape.loop_start,
        end: shape.loop_end,
        loops: shape.looping,
        numerator: shape.signature_numerator,
        denominator: shape.signature_denominator,
        drums: drums,
        percussion: drums.length > 0,
        // Added to each pitch that is sent, and taken from each that comes back.
        semitones: 0,
        tempo: numberOf(song(), "tempo"),
        scale: hostScale(),
        selection: []
    };
}

// Whether the clip still has the notes, loop and metre that were sent. An empty slot needs only its track.
function isAsRead(source) {
    if (!source.id) {
        return exists(source.track);
    }
    return hasLoopAsRead(source) && JSON.stringify(notesOf(source.id)) === JSON.stringify(source.notes);
}

function hasLoopAsRead(source) {
    return exists(source.id) && METRE.concat("looping", LOOP).every(function (property) {
        return numberOf(source.id, property) === source.shape[property];
    });
}

// The user's other clips on the source's track, as many as one request can carry.
// Copies of a clip are left out, since they add nothing to a style.
function readSiblings(source) {
    var track = trackOf(source.id), siblings = [], seen = {}, room = MOST_NOTES;
    seen[contentOf(source.notes)] = true;
    sessionClips(track).concat(childIds(track, "arrangement_clips")).forEach(function (clip) {
        if (siblings.length < MOST_SIBLINGS && !isUnkeptTake(clip)) {
            var read = readIfPossible(clip);
            if (read && !seen[contentOf(read.notes)] && read.notes.length <= room && playsANote(read)) {
                seen[contentOf(read.notes)] = true;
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

// One bit for each pitch class, or 0. Live 12 starts in C major with scale mode on, so that is no choice.
function hostScale() {
    var set = song();
    if (!offers(set, "scale_mode") || !numberOf(set, "scale_mode")) {
        return 0;
    }
    var root = numberOf(set, "root_note"), intervals = valuesOf(set, "scale_intervals");
    if (root === 0 && intervals.join() === MAJOR.join()) {
        return 0;
    }
    return intervals.reduce(function (bits, interval) {
        return bits | (1 << ((root + Number(interval)) % 12));
    }, 0);
}
