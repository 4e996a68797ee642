// Songs that lie in the Arrangement, and Keep and Discard on them. Each clip is named as a take is,
// for its section and that section's number:
//     drop ~ song 4821-3 #kqzv
// Only the device that laid the song knows its other clips: copies of the user's, and unfinished ones.
// It has them in `madeJobs`, as `laid`: {clips, locators}.

var CLIPS_AT_ONCE = 32;

function laidJobOf(seed, run) {
    return {kind: "song", isLaid: true, seed: seed, run: run, key: ["laid", seed, run].join()};
}

// `takes` are those of every song. An unfinished song may have none, and still have clips.
function newLaidJob(seed, takes) {
    var run = takes.reduce(function (last, take) {
        return take.job.seed === seed ? Math.max(last, take.job.run) : last;
    }, 0) + 1;
    for (var made; (made = madeJobs[laidJobOf(seed, run).key]) && made.laid.clips.some(exists);) {
        run += 1;
    }
    return laidJobOf(seed, run);
}

// Null for any other clip.
function laidTakeOf(clip) {
    var parts = TAKE_NAME.exec(nameOf(clip));
    var isLaid = parts && parts[5] && /^ ~ song /.test(parts[1].slice(parts[2].length)) && isOnMainLane(clip);
    return isLaid ? {
        clip: clip, stem: parts[1], label: parts[2], checksum: parts[5],
        job: laidJobOf(Number(parts[3]), Number(parts[4] || 1))
    } : null;
}

// The song that a clip is part of, or null.
function laidJobWith(clip) {
    var take = laidTakeOf(clip), job = madeTakes[clip] && madeTakes[clip].laidJob;
    return take ? take.job : job && madeJobs[job.key].laid.clips.indexOf(clip) >= 0 ? job : null;
}

// Steps that put those of every song into `found`.
function laidTakeFindingSteps(found) {
    return childIds(song(), "tracks").map(function (track) {
        return function () {
            stepsNext(batches(arrangementClips(track), function (clips) {
                clips.map(laidTakeOf).filter(Boolean).forEach(function (take) { found.push(take); });
            }, CLIPS_AT_ONCE));
        };
    });
}

// Runs the steps that `stepsFor` gives for the clips of the song in focus, and its record, if any.
function workOnLaidSong(status, stepsFor) {
    var job = focus.sceneJob, record = madeJobs[job.key] && madeJobs[job.key].laid, found = [];
    begin(status);
    runSteps(laidTakeFindingSteps(found).concat(function () {
        var named = found.filter(function (take) { return take.job.key === job.key; }).map(function (take) {
            return take.clip;
        });
        var clips = named.concat(without(record ? record.clips : [], named).filter(exists));
        if (!clips.length) {
            throw new Refusal(NO_TAKE);
        }
        stepsNext(stepsFor(clips, record));
    }));
}

// With only its section's name, a clip is the user's own.
function keepLaidSong() {
    if (busy) {
        throw new Refusal("Press Keep again in a moment.");
    }
    workOnLaidSong("Keeping...", function (clips, record) {
        return batches(clips, function (some) {
            some.map(laidTakeOf).filter(Boolean).forEach(function (take) {
                checkUnfrozen(trackOf(take.clip));
                rename(take.clip, take.label);
            });
        }, CLIPS_AT_ONCE).concat(function () {
            if (record) {
                record.clips = [];
            }
            finish("Kept the song.");
        });
    });
}

function discardLaidSong(agreed, outcome) {
    // By the tick on which they start: the sections of the removed clips, and whether a clip is left.
    var removed = {}, left = {};
    function discardClip(clip) {
        if (!exists(clip)) {
            return;
        }
        var take = laidTakeOf(clip), tick = ticksOf(numberOf(clip, "start_time"));
        if (isLaidClipEdited(clip, take) || isRecording(clip)) {
            outcome.edited += 1;
        } else if (mayHideEdits({clip: clip}) && agreed.indexOf(clip) < 0) {
            outcome.doubtful.push(clip);
        } else {
            checkUnfrozen(trackOf(clip));
            deleteClip(clip);
            outcome.removed += exists(clip) ? 0 : 1;
            removed[tick] = take ? take.label : removed[tick];
        }
        left[tick] = left[tick] || exists(clip);
    }
    // In a reopened Set, a locator is the song's if it has the name of the section that began there.
    function namedLocators() {
        return locators().map(function (id) {
            return {id: id, time: numberOf(id, "time"), name: nameOf(id)};
        }).filter(function (locator) { return removed[ticksOf(locator.time)] === locator.name; });
    }
    workOnLaidSong("Discarding...", function (clips, record) {
        return clips.map(function (clip) { return discardClip.bind(null, clip); }).concat(function () {
            dueLocators = dueLocators.concat((record ? record.locators : namedLocators()).filter(function (locator) {
                return !left[ticksOf(locator.time)];
            }));
            settleLocators();
        }, function () { reportDiscard(outcome); });
    });
}

function isLaidClipEdited(clip, take) {
    var made = madeTakes[clip];
    if (take) {
        return take.checksum !== checksumOf(clip, take.stem);
    }
    if (!made || !isOnMainLane(clip)) {
        return true;
    }
    return made.finished ? made.checksum !== checksumOf(clip, nameOf(clip)) : made.name !== nameOf(clip);
}

// For telling an Undo from a press: it changes when a song is laid, kept or discarded.
function arrangementState() {
    return childIds(song(), "tracks").map(function (track) {
        var clips = arrangementClips(track);
        return [clips.length, nameOf(clips.pop())];
    });
}
