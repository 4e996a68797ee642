// Writing a job's takes into the Set.

// Each job's takes get the next of these, so that jobs can be told apart.
var COLOURS = [0x5CFFE8, 0xD86CE4, 0xFFA529, 0x92A7FF];

var jobsWritten = 0;

// A source with no id is not in this Set.
function writeTakes(source, partners, result, firstNumber) {
    var order = ++jobsWritten;
    var writing = {
        source: source, parents: source.id ? [source].concat(partners) : [], result: result,
        colour: COLOURS[(order - 1) % COLOURS.length], job: null, written: 0, scenes: [],
        inLanes: false, lanesFull: false, duplicated: false
    };
    function plan() {
        var track = checkWritable(source.id ? trackOf(unchangedSource(source)) : ownTrack());
        writing.job = newJob(track, sourceLabel(source.label), result.seed);
        madeJobs[writing.job.key] = {source: source.id, order: order};
        writing.duplicated = isInSession(source.id);
        if (source.id && !writing.duplicated && hasLanes(track)) {
            var longest = Math.max.apply(null, result.takes.map(spanOf.bind(null, source)));
            var room = roomInLanes(track, numberOf(source.id, "start_time"), longest);
            writing.inLanes = room >= result.takes.length;
            writing.lanesFull = !writing.inLanes;
        }
    }
    runSteps([plan].concat(result.takes.map(function (take, n) {
        return function () { writeTake(writing, take, firstNumber + n); };
    }), function () {
        finish(report(writing));
    }), function (reason) {
        var share = "Wrote only " + writing.written + " of " + counted(result.takes.length, "take");
        return (writing.written ? share + ". " : "No takes were written. ") + reason;
    });
}

function report(writing) {
    var result = writing.result, scenes = writing.scenes;
    var first = scenes[0] + 1, last = scenes[scenes.length - 1] + 1;
    var where = last > first ? "Session scenes " + first + "-" + last : "Session scene " + first;
    var changed = result.takes.some(function (take) {
        return take.rows.some(function (row) { return row.changed; });
    });
    return [
        counted(result.takes.length, "take") + " of " + writing.source.label,
        "(" + result.role + (result.key ? " in " + result.key : "") + ")",
        "in " + (writing.inLanes ? "take lanes" : where) + ",",
        "seed " + result.seed + ".",
        writing.lanesFull ? "They do not fit in Phasewalk's " + MOST_LANES + " take lanes." : "",
        !writing.duplicated ? "Envelopes, note expression and the groove were not copied." :
            changed ? "Changed notes lose any MPE expression." : "",
        result.remarks
    ].filter(Boolean).join(" ");
}

function unchangedSource(source) {
    if (!exists(source.id)) {
        throw new Refusal("The clip was deleted meanwhile. Send its takes from the monitor.");
    }
    if (!isAsRead(source)) {
        throw new Refusal("The clip or its loop was edited meanwhile. Press Vary again.");
    }
    return source.id;
}

function isResized(source, take) {
    return !source.id || ticksOf(take.end) !== ticksOf(source.shape.loop_end);
}

// The beats that a take covers in the Arrangement.
function spanOf(source, take) {
    return isResized(source, take) ? take.end - source.shape.loop_start :
        numberOf(source.id, "end_time") - numberOf(source.id, "start_time");
}

function newClipFor(writing, take) {
    var source = writing.source, scenes = writing.scenes, track = checkWritable(writing.job.track);
    if (source.id) {
        unchangedSource(source);
    }
    if (writing.inLanes) {
        return newLaneClip(track, numberOf(source.id, "start_time"), spanOf(source, take));
    }
    var scene = freeScene(track, scenes.length ? scenes[scenes.length - 1] + 1 : firstSpareScene());
    if (scene < 0) {
        throw noRoomForScenes(writing.job);
    }
    scenes.push(scene);
    return newSessionClip(slotOf(track, scene), source.id);
}

function writeTake(writing, take, number) {
    var source = writing.source, clip = newClipFor(writing, take);
    var stem = stemFor(writing.job, take, number), notes = realise(take, writing.parents);
    var shape = source.id ? shapeOf(source.id) : shapeFrom(writing.result.source);
    var slot = writing.inLanes ? 0 : slotHolding(clip);
    madeTakes[clip] = {slot: slot, editable: false, finished: false};
    rename(clip, stem);
    assign(clip, "color", writing.colour);
    if (writing.duplicated && take.period) {
        repeatEnvelopes(clip, take.end);
    }
    if (isResized(source, take)) {
        shape.loop_end = shape.end_marker = take.end;
        shape.start_marker = shape.start_marker < take.end ? shape.start_marker : shape.loop_start;
    }
    if (isResized(source, take) || !writing.duplicated) {
        reshape(clip, shape);
    }
    stepsNext(editSteps(clip, notes).concat(function () {
        var written = notesOf(clip);
        checkWritten(clip, written, notes);
        rename(clip, stem + " #" + checksumOf(clip, stem, written));
        madeTakes[clip].finished = true;
        writing.written += 1;
        turnToJob(writing.job, turnsWhenBegun);
    }));
}

function shapeFrom(offered) {
    return {
        signature_numerator: offered.numerator, signature_denominator: offered.denominator,
        looping: 1, loop_start: offered.start / BEAT, start_marker: offered.start / BEAT
    };
}

// Only onsets are compared: a take from a file may have overlaps that Live shortens.
function checkWritten(clip, written, notes) {
    function onsets(list) {
        var seen = {};
        list.forEach(function (note) { seen[note.pitch + " " + ticksOf(note.start_time)] = true; });
        return Object.keys(seen).sort().join();
    }
    if (onsets(written) === onsets(notes)) {
        return;
    }
    if (madeTakes[clip].editable) {
        throw new Refusal("A take was edited before it was finished. Press Vary again.");
    }
    if (isInSession(clip)) {
        invoke(slotHolding(clip), "delete_clip");
    } else {
        emptyLaneClip(clip);
    }
    throw new Refusal("Live did not accept a take's notes. Press Self-test, and report it.");
}
