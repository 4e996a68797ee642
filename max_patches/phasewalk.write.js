// Writing takes into Session slots, a small step at a time so that Live keeps drawing.

// Notes in one call to Live.
var BATCH = 200;

var steps = [];
var writeTask = new Task(function () { guarded(nextStep); }, this);

function nextStep() {
    steps.shift()();
    if (steps.length) {
        later(writeTask, 1);
    }
}

function checkWritable(source) {
    var clip = byId(source.id);
    if (!exists(clip)) {
        throw new Refusal("The clip was deleted while Phasewalk worked on it.");
    }
    if (numberOf(trackOf(clip), "is_frozen")) {
        throw new Refusal("The clip's track is frozen. Unfreeze it to get takes.");
    }
    return clip;
}

function writeTakes(source, partners, result, onDone) {
    var scenes = [];
    steps = result.takes.map(function (take, n) {
        return function () {
            var original = checkWritable(source);
            if (notesJson(original) !== source.json) {
                throw new Refusal("The clip was edited meanwhile. Press Vary again.");
            }
            var name = source.label + " ~ " + take.method + " " + result.seed + "-" + (n + 1);
            scenes.push(nextScene(trackOf(original), scenes[n - 1]));
            writeTake(original, realise(take, [source].concat(partners)), name, scenes[n]);
        };
    });
    steps.push(function () {
        var first = scenes[0] + 1, last = scenes[scenes.length - 1] + 1;
        onDone(
            counted(scenes.length, "take") + " of " + source.label + " (" + result.role + ") in " +
            (last > first ? "Session scenes " + first + "-" + last : "Session scene " + first) +
            ", seed " + result.seed + ". " + result.remarks
        );
    });
    later(writeTask, 0);
}

// Duplicating overwrites, so the scene is chosen in the same step as the write.
function nextScene(track, previous) {
    var song = byPath("live_set");
    var scene = firstFreeScene(track, previous);
    for (var count = song.getcount("scenes"); count <= scene; count++) {
        song.call("create_scene", -1);
        if (song.getcount("scenes") === count) {
            throw new Refusal("Live has no room for another scene. Delete some takes.");
        }
    }
    return scene;
}

// An empty slot among the song's scenes is part of the song, so takes go below them all. One scene
// stays free under a clip on this track, or its Follow Action would run on into the takes.
function firstFreeScene(track, previous) {
    var scenes = childIds(byPath("live_set"), "scenes");
    var used = scenes.length;
    while (used > 0 && isSpare(byId(scenes[used - 1]))) {
        used -= 1;
    }
    var underClip = used > 0 && used - 1 !== previous && numberOf(slotOf(track, used - 1), "has_clip");
    return underClip ? used + 1 : used;
}

// An empty scene with a name is there to stop the music.
function isSpare(scene) {
    return numberOf(scene, "is_empty") && /^\s*\d*\s*$/.test(nameOf(scene));
}

function slotOf(track, scene) {
    return byPath(track.unquotedpath + " clip_slots " + scene);
}

function slotHolding(clip) {
    return byPath(clip.unquotedpath.replace(/ clip$/, ""));
}

function writeTake(original, take, name, scene) {
    var slot = slotOf(trackOf(original), scene);
    var inSession = /clip_slots \d+ clip$/.test(original.unquotedpath);
    if (inSession) {
        // A duplicate keeps the envelopes, the settings and the expression of unchanged notes.
        slotHolding(original).call("duplicate_clip_to", "id " + idOf(slot));
    } else {
        slot.call("create_clip", numberOf(original, "length"));
    }
    // create_clip does not always return the clip.
    var clip = byPath(slot.unquotedpath + " clip");
    if (!exists(clip)) {
        throw new Refusal("Live would not make a clip in scene " + (scene + 1) + ".");
    }
    rename(clip, name);
    if (!inSession) {
        copyLoop(original, clip);
    }
    steps = editSteps(idOf(clip), take).concat(steps);
}

function copyLoop(original, clip) {
    ["signature_numerator", "signature_denominator", "looping", "color"].forEach(function (property) {
        clip.set(property, numberOf(original, property));
    });
    [["loop_start", "loop_end"], ["start_marker", "end_marker"]].forEach(function (pair) {
        // A start may never pass its end, even for a moment.
        var endFirst = numberOf(original, pair[0]) >= numberOf(clip, pair[1]);
        (endFirst ? [pair[1], pair[0]] : pair).forEach(function (property) {
            clip.set(property, numberOf(original, property));
        });
    });
}

function keyOf(note) {
    return note.pitch + " " + ticksOf(note.start_time);
}

// Remove from the clip what the take does not keep, add what it lacks, and check the result.
function editSteps(id, take) {
    var lacking = {};
    take.kept.forEach(function (note) { lacking[keyOf(note)] = note; });
    var stale = [];
    JSON.parse(notesJson(byId(id))).notes.forEach(function (note) {
        if (lacking[keyOf(note)]) {
            delete lacking[keyOf(note)];
        } else {
            stale.push(note.note_id);
        }
    });
    var fresh = Object.keys(lacking).map(function (key) { return lacking[key]; }).concat(take.added);

    function takeClip() {
        var clip = byId(id);
        if (!exists(clip)) {
            throw new Refusal("A take was deleted before it was finished. Press Vary again.");
        }
        return clip;
    }
    return batches(stale, function (ids) {
        takeClip().call("remove_notes_by_id", ids);
    }).concat(batches(fresh, function (notes) {
        takeClip().call("add_new_notes", {notes: notes});
    }), function () {
        checkWritten(takeClip(), take.kept.concat(take.added));
    });
}

function batches(items, act) {
    var made = [];
    for (var first = 0; first < items.length; first += BATCH) {
        made.push(act.bind(null, items.slice(first, first + BATCH)));
    }
    return made;
}

function checkWritten(clip, notes) {
    var written = JSON.parse(notesJson(clip)).notes;
    if (written.map(keyOf).sort().join() !== notes.map(keyOf).sort().join()) {
        slotHolding(clip).call("delete_clip");
        throw new Refusal("Live did not accept a take's notes, so it was removed. Please report this.");
    }
}
