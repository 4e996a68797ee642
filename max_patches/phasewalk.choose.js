// Previous, Next, Keep and Discard.

var KEPT_COLOUR = 0x1AFF2F;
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
    var clip = stepped(clips, at, direction, Boolean(source));
    fireClip(clip);
    focus.turns += 1;
    setFocus(takes[0].job.track, clip, takes[0].job);
    heard[focus.track] = heardOn(focus.track);
    tell("Playing " + (clip === source ? "the source: " : "") + labelOf(clip));
}

function markKept(clipOrScene, stem) {
    rename(clipOrScene, stem + " kept");
    assign(clipOrScene, "color", KEPT_COLOUR);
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
        var job = focus.sceneJob || focus.job;
        var outcome = {job: job, removed: 0, emptied: 0, edited: 0, unknown: 0, doubtful: []};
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

function discardTake(take, agreed, outcome) {
    if (!take || take.kept) {
        return;
    }
    checkWritable(take.job.track);
    if (!take.checksum && !madeTakes[take.clip]) {
        outcome.unknown += 1;
    } else if (isUsersWork(take)) {
        outcome.edited += 1;
    } else if (mayHideEdits(take) && agreed.indexOf(take.clip) < 0) {
        outcome.doubtful.push(take.clip);
    } else if (isInSession(take.clip)) {
        deleteClip(take.clip);
        outcome.removed += exists(take.clip) ? 0 : 1;
    } else {
        emptyLaneClip(take.clip);
        outcome.emptied += 1;
    }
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
