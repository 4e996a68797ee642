// Previous, Next, Keep and Discard.

var NO_TAKE = "No take is selected or playing. Select one, or press Vary.";
var NOTHING_TO_KEEP = "Play a take with Next, or select one, then press Keep.";
var STILL_WRITING = "That take is still being written. Press Keep again in a moment.";

// The takes that Discard has asked about: {clips, open, status, ready}.
var question = null;
var questionTimer = new Timer(function () {
    if (question && !question.ready) {
        question.ready = true;
        questionTimer.start(CONFIRM_WITHIN_MS);
    } else {
        question = null;
    }
});

function previous(inWindow) {
    press("Previous", inWindow, function () { evenIfBusy(function () { audition(-1); }); });
}

function next(inWindow) {
    press("Next", inWindow, function () { evenIfBusy(function () { audition(1); }); });
}

function keep(inWindow) {
    press("Keep", inWindow, function () {
        evenIfBusy(function () {
            (isKeepingHeard() ? keepHeard : isOnScenes() ? keepScene : keepTake)();
        });
    });
}

function takesInFocus() {
    var job = jobInFocus(), takes = job ? takesOfJob(job) : [];
    if (!takes.length) {
        throw new Refusal(NO_TAKE);
    }
    return takes;
}

function isOnScenes() {
    followUser();
    return focus.sceneJob !== null;
}

// From outside the list, Next goes to the first take and Previous to the last.
function stepped(list, at, direction, startsWithSource) {
    var from = at >= 0 ? at : startsWithSource || direction < 0 ? 0 : -1;
    return list[(from + direction + list.length) % list.length];
}

function audition(direction) {
    if (isOnEvolution()) {
        stepEvolution(direction);
        return;
    }
    if (isOnScenes()) {
        auditionScene(direction);
        return;
    }
    var takes = takesInFocus(), source = sourceOf(takes[0].job);
    var clips = takes.map(function (take) { return take.clip; }).filter(isInSession);
    if (!clips.length) {
        throw new Refusal("A device cannot play take lanes. Use each lane's speaker button.");
    }
    clips = source ? [source].concat(clips) : clips;
    var at = clips.indexOf(clips.indexOf(focus.clip) >= 0 ? focus.clip : heardOn(takes[0].job.track));
    playClip(takes[0].job, stepped(clips, at, direction, Boolean(source)));
}

// A take in a lane only comes into focus.
function playClip(job, clip) {
    var isPlayable = isInSession(clip);
    if (isPlayable) {
        fireClip(clip);
    }
    focus.turns += 1;
    focus.sceneJob = null;
    setFocus(job.track, clip, job);
    heard[focus.track] = heardOn(focus.track);
    tell(isPlayable ? "Playing " + (isSourceOf(job, clip) ? "the source: " : "") + labelOf(clip) :
        "Chose " + labelOf(clip) + ". Use its lane's speaker button to hear it.");
    showChosen();
}

function markKept(clipOrScene, stem) {
    rename(clipOrScene, stem + " kept");
    assign(clipOrScene, "color", KEPT_COLOUR);
    sendVerdict(clipOrScene, 1);
}

function keepTake() {
    var take = takeInFocus();
    if (!take) {
        throw new Refusal(NOTHING_TO_KEEP);
    }
    if (work && madeTakes[take.clip] && !madeTakes[take.clip].finished) {
        throw new Refusal(STILL_WRITING);
    }
    if (!take.kept) {
        checkUnfrozen(take.job.track);
        markKept(take.clip, take.stem);
    }
    // A take that is the source of the job in focus does not lead away from that job.
    if (take.clip !== focus.clip) {
        turnTo(take.clip);
    }
    tell("Kept " + take.stem + ". Discard removes the others.");
}

function discard() {
    // A Keep that was pressed a moment ago comes first.
    actOnPresses();
    whenIdle(function () {
        if (isOnEvolution()) {
            throw new Refusal("Evolve removes its own takes when it ends. Press Stop Evolving.");
        }
        var isLaid = isOnScenes() && focus.sceneJob.isLaid;
        var all = isLaid ? [] : focus.sceneJob ? scenesInFocus() : takesInFocus();
        var takes = all.filter(function (take) { return !take.kept; });
        var asked = question && question.status === shown.status && question.open === focus.open;
        if (asked && !question.ready) {
            return;
        }
        var agreed = asked ? question.clips : [];
        var outcome = newOutcome();
        outcome.job = focus.sceneJob || focus.job;
        outcome.isVerdict = true;
        var misplaced = focus.sceneJob ? movedEarlier(all) : [];
        question = null;
        if (isLaid) {
            discardLaidSong(agreed, outcome);
            return;
        }
        begin("Discarding...");
        runSteps(takes.map(function (take) {
            return function () {
                if (misplaced.indexOf(take.scene) >= 0) {
                    outcome.edited += 1;
                } else if (take.scene) {
                    discardScene(take.scene, agreed, outcome);
                } else {
                    discardTake(takeOf(take.clip), agreed, outcome);
                }
            };
        }).concat(function () { reportDiscard(outcome); }));
    });
}

// What became of the takes that were to be removed. Only Discard's `isVerdict` on them.
function newOutcome() {
    return {removed: 0, emptied: 0, edited: 0, unknown: 0, playing: 0, doubtful: [], isVerdict: false};
}

function discardTake(take, agreed, outcome) {
    if (take && !take.kept) {
        checkWritable(take.job.track);
        whenTakeMayGo(take, agreed, outcome, function () { removeTake(take, outcome); });
    }
}

// Calls `action` if removing the take would lose no work, and else counts the reason in `outcome`.
function whenTakeMayGo(take, agreed, outcome, action) {
    if (!take.checksum && !madeTakes[take.clip]) {
        outcome.unknown += 1;
    } else if (isUsersWork(take)) {
        outcome.edited += 1;
    } else if (mayHideEdits(take) && agreed.indexOf(take.clip) < 0) {
        outcome.doubtful.push(take.clip);
    } else {
        action();
    }
}

// Whether that worked.
function removeTake(take, outcome) {
    if (!isInSession(take.clip)) {
        emptyLaneClip(take.clip);
        return countGone(take.clip, outcome, "emptied");
    }
    deleteClip(take.clip);
    return !exists(take.clip) && countGone(take.clip, outcome, "removed");
}

function countGone(id, outcome, way) {
    outcome[way] += 1;
    if (outcome.isVerdict) {
        sendVerdict(id, 0);
    }
    return true;
}

function reportDiscard(outcome) {
    var doubtful = outcome.doubtful.length, job = outcome.job, noun = job.isLaid ? "clip" : job.kind ? "scene" : "take";
    var of = (job.kind ? " of seed " : " of " + job.label + ", seed ") + job.seed;
    finish([
        outcome.removed || !outcome.emptied ?
            "Removed " + counted(outcome.removed, noun) + of + "." : "",
        outcome.emptied ?
            "Emptied " + counted(outcome.emptied, "take") + of + ". Vary will reuse the lanes." : "",
        job.isLaid ? locatorsText() : "",
        outcome.unknown ?
            "Left " + outcome.unknown + " whose name has no checksum to show your edits." : "",
        outcome.edited ?
            "Left " + outcome.edited + " that you edited, moved, used or are recording into." : "",
        doubtful ?
            "Left " + doubtful + " that may have edits to envelopes or expression, which a device " +
            "cannot see. Press Discard again to remove " + (doubtful > 1 ? "them." : "it.") : ""
    ].filter(Boolean).join(" "));
    if (doubtful) {
        question = {clips: outcome.doubtful, open: openClip(), status: shown.status, ready: false};
        questionTimer.start(CONFIRM_AFTER_MS);
    }
}
