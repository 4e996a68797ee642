// Writing takes, a small step at a time so that Live keeps drawing.

// Notes in one call to Live.
var BATCH = 200;
// Each job's takes get the next of these, so that jobs can be told apart.
var COLOURS = [0x5CFFE8, 0xD86CE4, 0xFFA529, 0x92A7FF];

var steps = [];
var jobsWritten = 0;
var writeTask = new Task(function () { guarded(nextStep); }, this);

function runSteps(list) {
    steps = list;
    later(writeTask, 0);
}

function nextStep() {
    steps.shift()();
    if (steps.length) {
        later(writeTask, 1);
    }
}

// A source with no id is not in this Set.
function writeTakes(source, partners, result, firstNumber) {
    var job = {
        source: source, parents: source.id ? [source].concat(partners) : [], result: result,
        colour: COLOURS[jobsWritten++ % COLOURS.length], scenes: [], lanes: 0, duplicated: false
    };
    startChoosing(source.id);
    runSteps(result.takes.map(function (take, n) {
        var name = source.label.replace(TAKE_NAME, "").replace(KEPT_NAME, "") +
            " ~ " + take.method + " " + result.seed + "-" + (firstNumber + n);
        return function () { writeTake(job, take, name); };
    }).concat(function () { finish(report(job)); }));
}

function report(job) {
    var result = job.result, first = job.scenes[0] + 1, last = job.scenes[job.scenes.length - 1] + 1;
    var where = last > first ? "Session scenes " + first + "-" + last : "Session scene " + first;
    return [
        counted(result.takes.length, "take") + " of " + job.source.label,
        "(" + result.role + (result.key ? " in " + result.key : "") + ")",
        "in " + (job.lanes ? counted(job.lanes, "new take lane") : where) + ",",
        "seed " + result.seed + ".",
        job.duplicated ? "" : "Envelopes, note expression and the groove were not copied.",
        result.remarks
    ].filter(Boolean).join(" ");
}

function unchangedSource(source) {
    var original = byId(source.id);
    if (!exists(original)) {
        throw new Refusal("The clip was deleted meanwhile. Its takes are in the monitor's history.");
    }
    if (notesJson(original) !== source.json) {
        throw new Refusal("The clip was edited meanwhile. Press Vary again.");
    }
    return original;
}

function writeTake(job, take, name) {
    var original = job.source.id ? unchangedSource(job.source) : null;
    var track = checkWritable(original ? trackOf(original) : ownTrack());
    var shape = original ? shapeOf(original) : shapeFrom(job.result.source);
    var resized = !original || ticksOf(take.end) !== ticksOf(shape.loop_end);
    var clip;
    job.duplicated = Boolean(original) && isInSession(original);
    if (original && !job.duplicated && offers(track, "create_take_lane")) {
        var span = numberOf(original, "end_time") - numberOf(original, "start_time");
        clip = newLaneClip(track, original, name, resized ? take.end - shape.loop_start : span);
        job.lanes += 1;
    } else {
        var from = job.scenes.length ? job.scenes[job.scenes.length - 1] + 1 : firstSpareScene();
        job.scenes.push(freeScene(track, from));
        clip = newSessionClip(track, job.scenes[job.scenes.length - 1], original);
    }
    rename(clip, name);
    clip.set("color", job.colour);
    if (job.duplicated && take.period) {
        repeatEnvelopes(clip, take.end);
    }
    if (resized) {
        shape.loop_end = shape.end_marker = take.end;
        shape.start_marker = shape.start_marker < take.end ? shape.start_marker : shape.loop_start;
    }
    if (resized || !job.duplicated) {
        reshape(clip, shape);
    }
    var id = idOf(clip);
    steps = editSteps(id, realise(take, job.parents)).concat(function () { remember(id); }, steps);
}

var SHAPE = [
    "signature_numerator", "signature_denominator", "looping",
    "loop_start", "loop_end", "start_marker", "end_marker"
];

function shapeOf(clip) {
    var shape = {};
    SHAPE.forEach(function (property) { shape[property] = numberOf(clip, property); });
    return shape;
}

function shapeFrom(offered) {
    return {
        signature_numerator: offered.numerator, signature_denominator: offered.denominator,
        looping: 1, loop_start: offered.start / BEAT, start_marker: offered.start / BEAT
    };
}

function reshape(clip, shape) {
    SHAPE.slice(0, 3).forEach(function (property) { clip.set(property, shape[property]); });
    [SHAPE.slice(3, 5), SHAPE.slice(5)].forEach(function (pair) {
        // A start may never pass its end, even for a moment.
        var endFirst = shape[pair[0]] >= numberOf(clip, pair[1]);
        (endFirst ? [pair[1], pair[0]] : pair).forEach(function (property) {
            clip.set(property, shape[property]);
        });
    });
}

// Doubling the loop is the only way that a device can repeat a clip's envelopes.
function repeatEnvelopes(clip, end) {
    for (var n = 0; n < 12 && numberOf(clip, "loop_end") < end - 1 / BEAT; n++) {
        clip.call("duplicate_loop");
    }
}

function keyOf(note) {
    var row = rowOf(note);
    return [row.pitch, row.start, row.duration, row.velocity, row.mute].join();
}

// Remove from the clip what is not among the notes, add what it lacks, and check the result.
function editSteps(id, notes) {
    var lacking = {}, stale = [];
    notes.forEach(function (note) { lacking[keyOf(note)] = note; });
    notesOf(byId(id)).forEach(function (note) {
        if (!lacking[keyOf(note)]) {
            stale.push(note.note_id);
        }
        delete lacking[keyOf(note)];
    });
    var fresh = Object.keys(lacking).map(function (key) { return lacking[key]; });

    function takeClip() {
        var clip = byId(id);
        if (!exists(clip)) {
            throw new Refusal("A take was deleted before it was finished. Press Vary again.");
        }
        return clip;
    }
    return batches(stale, function (ids) {
        takeClip().call("remove_notes_by_id", ids);
    }).concat(function () {
        // Some versions are said to remove only the first id of a list.
        var gone = {};
        stale.forEach(function (noteId) { gone[noteId] = true; });
        var left = notesOf(takeClip()).filter(function (note) { return gone[note.note_id]; });
        steps = batches(left, function (some) {
            var clip = takeClip();
            some.forEach(function (note) { clip.call("remove_notes_by_id", note.note_id); });
        }).concat(steps);
    }, batches(fresh, function (some) {
        takeClip().call("add_new_notes", {notes: some});
    }), function () {
        checkWritten(takeClip(), notes);
    });
}

function batches(items, act) {
    var list = [];
    for (var first = 0; first < items.length; first += BATCH) {
        list.push(act.bind(null, items.slice(first, first + BATCH)));
    }
    return list;
}

// Only onsets are compared: a take from a file may have overlaps that Live shortens.
function checkWritten(clip, notes) {
    function onsets(list) {
        var seen = {};
        list.forEach(function (note) { seen[note.pitch + " " + ticksOf(note.start_time)] = true; });
        return Object.keys(seen).sort().join();
    }
    if (onsets(notesOf(clip)) !== onsets(notes)) {
        if (isInSession(clip)) {
            slotHolding(clip).call("delete_clip");
        } else {
            rename(clip, "Incomplete take");
        }
        throw new Refusal("Live did not accept a take's notes. Press Self-test, and report it.");
    }
}
