// Laying a song in the Arrangement, after all that is there.

// A song starts on a multiple of this many bars.
var START_BARS = 4;

function laySong(row, result, request) {
    var plans = sectionPlans(row, result.takes[0]), earlier = [], end = 0;
    var copied = row.copied.filter(function (clip) { return !clip.isEmpty; });
    // `scratch` is a clip in Session that is there only to be copied. `scene` was added to hold it.
    var laying = {
        request: request, job: null, start: 0, record: {clips: [], locators: []}, scratch: 0, scene: 0,
        fresh: 0
    };
    function findEnd(tracks) {
        end = Math.max.apply(null, tracks.filter(exists).map(endOfTrack).concat(end));
    }
    function prepare() {
        row.varied.forEach(unchangedSource);
        checkNotRecording();
        var unit = START_BARS * beatsInBar();
        laying.job = newLaidJob(result.seed, earlier);
        laying.start = unit * Math.max(Math.ceil(end / unit - 1e-9), Math.floor(lastLocatorTime() / unit + 1e-9) + 1);
        madeJobs[laying.job.key] = {source: row.id, order: ++jobsWritten, request: request, laid: laying.record};
        turnToScenes(laying.job, trackOf(row.varied[0].id));
        plans.forEach(function (plan) { plan.clips = []; });
    }
    function addLocators() {
        removeScratch(laying);
        dueLocators = dueLocators.concat(plans.map(function (plan) {
            return {
                time: laying.start + plan.start, name: plan.label, clips: plan.clips,
                onAdded: function (locator) { laying.record.locators.push(locator); }
            };
        }));
        settleLocators();
    }
    runSteps(laidTakeFindingSteps(earlier).concat(
        batches(childIds(song(), "tracks"), findEnd, TRACKS_AT_ONCE),
        prepare,
        row.varied.map(function (source, k) { return function () { stepsNext(partSteps(laying, source, plans, k)); }; }),
        copied.map(function (clip) { return function () { stepsNext(lapSteps(laying, clip.id, plans)); }; }),
        addLocators,
        function () { finish(laidReport(row, result, plans, laying, copied.length)); }
    ), function (reason) {
        removeScratch(laying);
        return (laying.record.clips.length ? "The song is unfinished. " : "No clips were written. ") + reason;
    });
}

function laidReport(row, result, plans, laying, copied) {
    var last = plans[plans.length - 1], bar = beatsInBar(), tempo = sceneSetting(row.id, "tempo");
    return [
        "A song from " + row.label,
        "(" + counted(row.varied.length, "part") + (result.key ? " in " + result.key : "") + ")",
        "in the Arrangement, bars " + (Math.round(laying.start / bar) + 1) + "-" +
            Math.ceil((laying.start + last.start + last.length) / bar - 1e-9) + ",",
        "seed " + result.seed + ".",
        locatorsText(),
        numberOf(song(), "back_to_arranger") ? "To hear it, press Back to Arrangement." : "",
        remarksOn(result),
        tempo && Math.abs(tempo - numberOf(song(), "tempo")) > 0.01 ? "It plays at the Set's tempo, not the scene's." : "",
        copiedText(copied, plans, result.takes[0]),
        copyingText(laying, false)
    ].filter(Boolean).join(" ");
}

// The steps for one track. Sections in which it plays the same are written once, and copied.
function partSteps(laying, source, plans, k) {
    var byKey = {}, groups = [];
    plans.forEach(function (plan) {
        var key = partKey(source, plan.parts[k]);
        if (!byKey[key] && plan.parts[k].notes.length) {
            groups.push(byKey[key] = []);
        }
        (byKey[key] || []).push(plan);
    });
    // Those of one length can share a scratch clip.
    groups.sort(function (a, b) { return a[0].length - b[0].length || a[0].start - b[0].start; });
    var needsDuplicates = !canBeNew(source.id);
    return groups.map(function (group) {
        return function () {
            unchangedSource(source);
            var clip = needsDuplicates ? 0 : blankAt(laying, source.id, laying.start + group[0].start, group[0].length);
            needsDuplicates = !clip;
            laying.fresh += clip ? 1 : 0;
            stepsNext(clip ? newClipSteps(laying, clip, source, group, k) : duplicateSteps(laying, source, group, k));
        };
    }).concat(function () { removeScratchClip(laying); });
}

// An empty clip with the source's metre, colour and groove. It is 0 if it cannot have that groove.
function blankAt(laying, source, start, length) {
    var track = checkWritable(trackOf(source)), isDirect = makesArrangementClips(track);
    if (!isDirect && !exists(laying.scratch)) {
        laying.scratch = emptyClipIn(scratchSlot(laying, track), length);
    }
    var clip = isDirect ? emptyClipAt(track, start, length) : laying.scratch;
    if (!copyGroove(source, clip)) {
        deleteClip(clip);
        return 0;
    }
    copySettings(source, clip, METRE.concat("color"));
    if (isDirect) {
        return clip;
    }
    moveEnds(clip, LOOP, {loop_start: 0, loop_end: length});
    moveEnds(clip, MARKERS, {start_marker: 0, end_marker: length});
    return copyAt(clip, start, length);
}

function newClipSteps(laying, clip, source, group, k) {
    var stem = addLaidClip(laying, clip, group[0]), notes = movedBy(group[0].parts[k].notes, -source.start);
    return noteSteps(clip, notes, stem, function (checksum, written) {
        nameLaidClip(clip, stem, checksum);
        stepsNext(copyingSteps(laying, clip, group.slice(1), written));
    });
}

// Only a clip in Session can be given another length, so the duplicate is rewritten there.
function duplicateSteps(laying, source, group, k) {
    removeScratchClip(laying);
    var clip = laying.scratch = duplicateIn(scratchSlot(laying, trackOf(source.id)), source.id);
    madeTakes[clip] = {editable: false};
    return rewritingSteps({clip: clip, isDuplicate: true}, source, group[0].parts[k], shapeOf(source.id), "",
        function (checksum, written) { stepsNext(copyingSteps(laying, clip, group, written)); });
}

// `notes` are those that were written to `original`. A copy of any others counts as edited.
function copyingSteps(laying, original, plans, notes) {
    return plans.map(function (plan) {
        return function () {
            var clip = copyAt(present(original), laying.start + plan.start, plan.length);
            var stem = addLaidClip(laying, clip, plan);
            madeTakes[clip].editable = madeTakes[original].editable;
            nameLaidClip(clip, stem, checksumFor(clip, stem)(notes));
        };
    });
}

// A clip that is not varied keeps its name. A device cannot lengthen it, so each lap is a copy.
function lapSteps(laying, original, plans) {
    // It is known once a copy has been made, and until then the whole track must be free.
    var span = Infinity, free = 0;
    function lay(plan, start) {
        var clip = copyAt(present(original), start, span);
        addLaidClip(laying, clip, plan);
        madeTakes[clip].checksum = checksumOf(clip, nameOf(clip));
        madeTakes[clip].finished = true;
        span = spanOfClip(clip);
        free = start + span;
        if (numberOf(original, "looping") && ticksOf(free + span) <= ticksOf(laying.start + plan.start + plan.length)) {
            stepsNext([lay.bind(null, plan, free)]);
        }
    }
    return plans.filter(function (plan) { return plan.isFull; }).map(function (plan) {
        return function () {
            if (ticksOf(free) <= ticksOf(laying.start + plan.start)) {
                lay(plan, laying.start + plan.start);
            }
        };
    });
}

function present(clip) {
    if (!exists(clip)) {
        throw new Refusal("A clip was deleted meanwhile. Press Discard, then Arrange.");
    }
    return clip;
}

// Gives the stem of its name.
function addLaidClip(laying, clip, plan) {
    madeTakes[clip] = {
        slot: 0, editable: false, finished: false, request: laying.request, number: 1,
        laidJob: laying.job, name: nameOf(clip)
    };
    laying.record.clips.push(clip);
    plan.clips.push(clip);
    return stemFor(plan.label, "song", laying.job, plan.number);
}

// In one write, and not if the user has named it meanwhile.
function nameLaidClip(clip, stem, checksum) {
    if (nameOf(clip) === madeTakes[clip].name) {
        rename(clip, stem + " #" + checksum);
    }
    madeTakes[clip].finished = true;
}

// The lowest that is empty, which is the least likely to be launched meanwhile.
function scratchSlot(laying, track) {
    var slots = childIds(track, "clip_slots");
    while (slots.length && clipIn(slots[slots.length - 1])) {
        slots.pop();
    }
    if (slots.length) {
        return slots.pop();
    }
    laying.scene = addScene(-1);
    if (!laying.scene) {
        throw new Refusal("The song needs an empty slot on " + nameOf(track) + " for a moment. Empty one.");
    }
    return childIds(track, "clip_slots").pop();
}

function removeScratchClip(laying) {
    if (exists(laying.scratch) && !numberOf(trackOf(laying.scratch), "is_frozen")) {
        deleteClip(laying.scratch);
    }
    delete madeTakes[laying.scratch];
    laying.scratch = 0;
}

function removeScratch(laying) {
    removeScratchClip(laying);
    if (exists(laying.scene) && !hasNameOrClips(laying.scene)) {
        deleteScene(laying.scene);
    }
}
