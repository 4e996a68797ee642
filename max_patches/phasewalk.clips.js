// A clip's notes and its shape, which is its metre, loop and markers.

// A Max message holds 32,767 characters, and a note can take 330 of them.
var BATCH = 96;
// Further than any note can lie from a clip's 1.1.1.
var FURTHEST_BEAT = 1 << 23;
var METRE = ["signature_numerator", "signature_denominator"];
var LOOP = ["loop_start", "loop_end"], MARKERS = ["start_marker", "end_marker"];
var SHAPE = METRE.concat("looping", LOOP, MARKERS);

// Null if the answer was too long for a message, and has been cut.
function notesIn(answer) {
    var text = String(answer);
    return /\]\s*\}\s*$/.test(text) ? JSON.parse(text).notes : null;
}

function notesOf(clip) {
    var notes = notesIn(invoke(clip, "get_all_notes_extended")) ||
        notesInParts(clip, [0, 128, -FURTHEST_BEAT, 2 * FURTHEST_BEAT]);
    return notes.sort(function (a, b) { return a.pitch - b.pitch || a.start_time - b.start_time; });
}

// A region is its lowest pitch, how many pitches, its first beat and how many beats.
// It is split by time down to single beats, and then by pitch.
function notesInParts(clip, region) {
    var side = region[3] > 1 ? 2 : 0, span = region[side + 1], notes = [];
    if (span === 1) {
        throw new Refusal("Live would not hand over the clip's notes. Press Self-test.");
    }
    for (var offset = 0, step = Math.max(span / 16, 1); offset < span; offset += step) {
        var part = region.slice();
        part[side] += offset;
        part[side + 1] = step;
        var answer = invoke(clip, "get_notes_extended", part[0], part[1], part[2], part[3]);
        notes = notes.concat(notesIn(answer) || notesInParts(clip, part));
    }
    return notes;
}

function selectedNoteIds(clip) {
    var notes = notesIn(invoke(clip, "get_selected_notes_extended")) ||
        notesIn(invoke(clip, "get_selected_notes_extended", {"return": ["note_id"]}));
    if (!notes) {
        throw new Refusal("Live would not hand over that many selected notes. Select fewer.");
    }
    return notes.map(function (note) { return note.note_id; });
}

function keyOf(note) {
    var row = rowOf(note);
    return [row.pitch, row.start, row.duration, row.velocity, row.mute].join();
}

// Equal for the same notes in any order.
function contentOf(notes) {
    return notes.map(keyOf).sort().join();
}

// Equal for notes that strike the same pitches at the same times.
function onsetsOf(notes) {
    var seen = {};
    notes.forEach(function (note) { seen[note.pitch + " " + ticksOf(note.start_time)] = true; });
    return Object.keys(seen).sort().join();
}

function shapeOf(clip) {
    var shape = {};
    SHAPE.forEach(function (property) { shape[property] = numberOf(clip, property); });
    return shape;
}

// Live ignores the start marker while the loop is off, so the loop goes off last.
function reshape(clip, shape) {
    METRE.forEach(function (property) { update(clip, property, shape[property]); });
    update(clip, "looping", 1);
    moveEnds(clip, LOOP, shape);
    moveEnds(clip, MARKERS, shape);
    if (!shape.looping) {
        assign(clip, "looping", 0);
        moveEnds(clip, LOOP, shape);
    }
}

// A start may never pass its end, even for a moment.
function moveEnds(clip, pair, shape) {
    var endFirst = shape[pair[0]] >= numberOf(clip, pair[1]);
    (endFirst ? [pair[1], pair[0]] : pair).forEach(function (property) {
        update(clip, property, shape[property]);
    });
}

// Doubling the loop is the only way that a device can repeat a clip's envelopes.
function repeatEnvelopes(clip, end) {
    for (var n = 0; n < 12 && numberOf(clip, "loop_end") < end - 1 / BEAT; n++) {
        invoke(clip, "duplicate_loop");
    }
}

// Steps that leave the clip with these notes, and do not touch those that it has already.
function editSteps(clip, notes) {
    var lacking = {}, stale = [];
    notes.forEach(function (note) { lacking[keyOf(note)] = note; });
    notesOf(clip).forEach(function (note) {
        if (!lacking[keyOf(note)]) {
            stale.push(note.note_id);
        }
        delete lacking[keyOf(note)];
    });
    var fresh = Object.keys(lacking).map(function (key) { return lacking[key]; });

    function present() {
        if (!exists(clip)) {
            throw new Refusal("A take was deleted before it was finished. Press Vary again.");
        }
        checkUnfrozen(trackOf(clip));
        return clip;
    }
    return batches(stale, function (ids) {
        invoke(present(), "remove_notes_by_id", ids);
    }).concat(function () {
        // Some versions are said to remove only the first id of a list.
        var gone = {};
        stale.forEach(function (noteId) { gone[noteId] = true; });
        var left = notesOf(present()).filter(function (note) { return gone[note.note_id]; });
        stepsNext(batches(left, function (some) {
            present();
            some.forEach(function (note) { invoke(clip, "remove_notes_by_id", note.note_id); });
        }));
    }, batches(fresh, function (some) {
        invoke(present(), "add_new_notes", {notes: some});
    }), present);
}

function batches(items, act, size) {
    var list = [];
    for (var first = 0; first < items.length; first += size || BATCH) {
        list.push(act.bind(null, items.slice(first, first + (size || BATCH))));
    }
    return list;
}
