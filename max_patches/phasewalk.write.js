// Writing a job's takes into the Set.

// Each job's takes get the next of these, so that jobs can be told apart.
var COLOURS = [0x5CFFE8, 0xD86CE4, 0xFFA529, 0x92A7FF];

var jobsWritten = 0;

// Takes that are brought back have their old one.
function colourFor(order, round) {
    var colour = (round && round.colour) || COLOURS[(order - 1) % COLOURS.length];
    if (round) {
        round.colour = colour;
    }
    return colour;
}

// `origin` is {source, partners, band, request, hooks, liked, home, role}. A source with no id is an empty
// slot or, if it has no track either, is not in this Set. A take from the monitor has no band.
// Only the takes of a press have a `round`.
function writeTakes(origin, result, round) {
    var order = ++jobsWritten, source = origin.source, earlier = [];
    var writing = {
        origin: origin, source: source, parents: source.id ? [source].concat(origin.partners) : [],
        result: result, colour: colourFor(order, round), job: null, written: 0,
        round: round, tidied: newOutcome(),
        scenes: [], inLanes: false, lanesFull: false, fromSession: false, duplicates: 0, fresh: 0
    };
    function track() {
        if (!source.id && source.track && !exists(source.track)) {
            throw new Refusal("The track was deleted meanwhile. Send its takes from the monitor.");
        }
        return checkWritable(source.id ? trackOf(unchangedSource(source)) : source.track || ownTrack());
    }
    function plan() {
        var twin = result.source && twinOf(earlier, writing, result.takes[0].number);
        if (twin) {
            work.steps = [];
            launchSent(twin);
            return;
        }
        writing.job = formerJob(round) || newJob(track(), earlier, sourceLabel(source.label), result.seed);
        madeJobs[writing.job.key] = {
            job: writing.job, source: source.id, scene: source.scene, home: origin.home, order: order,
            request: origin.request, evolution: origin.hooks && evolution, round: round,
            liked: origin.liked && origin.liked.clip, role: origin.role, isNew: isNewPart(source)
        };
        writing.fromSession = isInSession(source.id);
        if (source.id && !writing.fromSession && hasLanes(writing.job.track)) {
            var longest = Math.max.apply(null, result.takes.map(spanOf.bind(null, source)));
            var room = roomInLanes(writing.job.track, numberOf(source.id, "start_time"), longest);
            writing.inLanes = room >= result.takes.length;
            writing.lanesFull = !writing.inLanes;
        }
    }
    runSteps((origin.hooks ? origin.hooks.before() : []).concat(function () {
        stepsNext(takeFindingSteps(track(), earlier));
    }, plan, result.takes.map(function (take) {
        return function () { writeTake(writing, take); };
    }), tidyingSteps(round, writing.tidied), function () {
        finish(report(writing));
        if (origin.hooks) {
            origin.hooks.after(remarksOn(result));
        }
    }), function (reason) {
        var share = "Wrote only " + writing.written + " of " + counted(result.takes.length, "take");
        return (writing.written ? share + ". " : "No takes were written. ") + reason;
    });
}

// The clip in Session that already holds this take from the monitor, or 0.
function twinOf(takes, writing, number) {
    var part = partOf(writing.result.takes[0], 0, writing.parents), seed = writing.result.seed;
    var named = takes.filter(function (take) {
        return take.job.seed === seed && take.stem.indexOf(" " + seed + "-" + number) >= 0;
    }).map(function (take) { return take.clip; });
    // A take of a scene keeps its source's name, so only this device knows it.
    var inScenes = Object.keys(madeTakes).map(Number).filter(function (clip) {
        return madeTakes[clip].request === writing.result.source.request && madeTakes[clip].number === number;
    });
    return named.concat(inScenes).filter(function (clip) {
        return exists(clip) && isInSession(clip) && [0, part.skipped].some(function (beats) {
            return ticksOf(numberOf(clip, "loop_end")) === ticksOf(part.end + beats) &&
                contentOf(notesOf(clip)) === contentOf(movedBy(part.notes, beats));
        });
    })[0] || 0;
}

function launchSent(clip) {
    fireClip(clip);
    turnTo(clip);
    heard[focus.track] = heardOn(focus.track);
    finish("Playing " + labelOf(clip) + ", which was in the Set already.");
}

function report(writing) {
    var result = writing.result, isNew = isNewPart(writing.source);
    var places = writing.scenes.map(function (scene) { return sceneIds().indexOf(scene); });
    var first = places[0] + 1, last = places[places.length - 1] + 1;
    var where = last > first ? "Session scenes " + first + "-" + last : "Session scene " + first;
    var changed = result.takes.some(function (take) {
        return take.parts[0].rows.some(function (row) { return row.changed; });
    });
    return [
        counted(result.takes.length, "take") + " of " + writing.source.label + likeText(writing.origin.liked),
        "(" + result.role + (result.key ? " in " + result.key : "") + ")",
        "in " + (writing.inLanes ? "take lanes" : where) + ",",
        "seed " + result.seed + ".",
        remarksOn(result),
        tidyingText(writing.tidied, "take"),
        writing.origin.band && heardText(writing.origin.band, isNew),
        writing.lanesFull ? "They do not fit in Phasewalk's " + MOST_LANES + " take lanes." : "",
        writing.fromSession ? copyingText(writing, isNew) :
            isNew ? "" : "Envelopes, note expression and the groove were not copied.",
        writing.duplicates && changed && !isNew ? "Changed notes lose any MPE expression." : ""
    ].filter(Boolean).join(" ");
}

// The status line has little room, so these come before the advice that every job repeats.
function remarksOn(result) {
    return [inPanelWords(result.remarks), tuningText()].filter(Boolean).join(" ");
}

function unchangedSource(source) {
    if (!exists(source.id)) {
        throw new Refusal("The clip was deleted meanwhile. Send its takes from the monitor.");
    }
    // Bring Back writes takes of the source as it was.
    if (!(source.mayBeEdited ? hasLoopAsRead : isAsRead)(source)) {
        throw new Refusal("The clip or its loop was edited meanwhile. Press Vary again.");
    }
    return source.id;
}

function isResized(source, end) {
    return !source.id || ticksOf(end) !== ticksOf(source.shape.loop_end);
}

// The beats that a take covers in the Arrangement.
function spanOf(source, take) {
    var end = take.parts[0].end;
    return isResized(source, end) ? end - source.shape.loop_start : spanOfClip(source.id);
}

// Gives {clip, isDuplicate}.
function newClipFor(writing, take) {
    var source = writing.source, scenes = writing.scenes, track = checkWritable(writing.job.track);
    if (source.id) {
        unchangedSource(source);
    }
    if (writing.inLanes) {
        return {clip: newLaneClip(track, numberOf(source.id, "start_time"), spanOf(source, take))};
    }
    var previous = sceneIds().indexOf(scenes[scenes.length - 1]);
    var scene = freeScene(track, previous >= 0 ? previous + 1 : firstSpareScene());
    if (scene < 0) {
        throw noRoomForScenes(writing.job);
    }
    scenes.push(sceneIds()[scene]);
    var slot = slotOf(track, scene);
    return writing.fromSession ? clipLike(source.id, slot, take.parts[0].end) : {clip: emptyClipIn(slot, 4)};
}

function writeTake(writing, take) {
    var source = writing.source, copy = newClipFor(writing, take), clip = copy.clip, job = writing.job;
    var idea = take.recipe.idea, hooks = writing.origin.hooks, number = take.number;
    var shape = source.id ? shapeOf(source.id) : shapeFrom(writing.result.source || source);
    var part = partOf(take, 0, writing.parents);
    madeTakes[clip] = {
        slot: writing.inLanes ? 0 : slotHolding(clip), editable: false, finished: false,
        request: writing.origin.request, number: number, period: part.period, skipped: part.skipped
    };
    awaitVerdict(clip, take);
    writing[copy.isDuplicate ? "duplicates" : "fresh"] += 1;
    var stem = nameUnfinished(clip, stemFor(job.label, take.method, job, number, idea));
    assign(clip, "color", writing.colour);
    stepsNext(rewritingSteps(copy, source, part, shape, stem, function (checksum) {
        addChecksum(clip, stem, checksum);
        madeTakes[clip].finished = true;
        writing.written += 1;
        addToRound(writing.round, job, clip, take);
        if (hooks) {
            hooks.onTake(clip, 0, takeLabel(number, idea));
        } else {
            turnToJob(job, turnsWhenBegun);
        }
    }));
}

// Gives {notes, end, period, skipped}. It goes round `period` beats of its source, or none for 0,
// which begin after the first `skipped`.
function partOf(take, index, parents) {
    var source = parents[0], isCut = source && ticksOf(source.end - source.start) > ticksOf(take.period);
    return {
        notes: realise(take.parts[index], parents), end: take.parts[index].end,
        period: take.period, skipped: (isCut && take.recipe.skipped) || 0
    };
}

// Gives a new clip the part's length, and the steps that give it the part's notes.
function rewritingSteps(copy, source, part, shape, stem, then) {
    var clip = copy.clip;
    var isLate = copy.isDuplicate && part.skipped > 0;
    // A device cannot move envelopes or expression, so the take plays from the bars that have them.
    if (isLate) {
        shape.loop_start = shape.start_marker = shape.loop_start + part.skipped;
        shape.loop_end = shape.end_marker = shape.loop_start + part.period;
        reshape(clip, shape);
        part = {notes: movedBy(part.notes, part.skipped), end: part.end + part.skipped, period: part.period};
    }
    if (copy.isDuplicate && part.period) {
        repeatEnvelopes(clip, part.end);
    }
    if (isLate || isResized(source, part.end)) {
        shape.loop_end = shape.end_marker = part.end;
        shape.start_marker = shape.start_marker < part.end ? shape.start_marker : shape.loop_start;
    }
    if (isLate || isResized(source, part.end) || !copy.isDuplicate) {
        reshape(clip, shape);
    }
    return noteSteps(clip, part.notes, stem, then);
}

// `then` gets the checksum of the clip as it was written, under the name `stem`, and its notes.
function noteSteps(clip, notes, stem, then) {
    var name = nameOf(clip), checksumWith = checksumFor(clip, stem);
    return editSteps(clip, notes).concat(function () {
        checkUnfrozen(trackOf(clip));
        var written = notesOf(clip);
        if (nameOf(clip) !== name) {
            markEditable(clip);
        }
        checkWritten(clip, written, notes);
        then(checksumWith(written), written);
    });
}

function shapeFrom(offered) {
    return {
        signature_numerator: offered.numerator, signature_denominator: offered.denominator,
        looping: 1, loop_start: offered.start / BEAT, start_marker: offered.start / BEAT
    };
}

// Only onsets are compared: a take from a file may have overlaps that Live shortens.
function checkWritten(clip, written, notes) {
    if (onsetsOf(written) === onsetsOf(notes)) {
        return;
    }
    if (madeTakes[clip].editable) {
        throw new Refusal("A take was edited before it was finished. Press Vary again.");
    }
    if (isInSession(clip) || isOnMainLane(clip)) {
        deleteClip(clip);
    } else {
        emptyLaneClip(clip);
    }
    throw new Refusal("Live did not accept a take's notes. Press Self-test, and report it.");
}
