// Which take and job the user means: the last that they selected, launched or made.

// `clip` was selected or launched last. `open` and `heard` are as they were at the last look.
var focus = {track: 0, job: null, clip: 0, open: 0, heard: 0};
var editorObserver = null;

// Polling could miss a take that is open for a moment. The callback must not touch the Set.
function observeEditor() {
    editorObserver = new LiveAPI(function (atoms) {
        if (atoms[0] === "detail_clip") {
            markEditable(Number(atoms[atoms.length - 1]));
        }
    }, "live_set view");
    editorObserver.property = "detail_clip";
}

function openClip() {
    var view = songView();
    return childId(view, "detail_clip") || clipIn(childId(view, "highlighted_clip_slot"));
}

// A launched clip that waits for the bar line counts already.
function heardOn(track) {
    if (!exists(track)) {
        return 0;
    }
    var fired = numberOf(track, "fired_slot_index");
    var scene = fired >= 0 ? fired : numberOf(track, "playing_slot_index");
    return scene >= 0 ? clipIn(slotOf(track, scene)) : 0;
}

function followUser() {
    var open = openClip();
    if (open && open !== focus.open) {
        turnTo(open);
    }
    focus.open = open;
    markEditable(open);
    var heard = heardOn(focus.track);
    if (heard && heard !== focus.heard) {
        turnTo(heard);
    }
    focus.heard = heard;
    // Session Record can write automation into any clip that plays.
    if (numberOf(song(), "session_record")) {
        Object.keys(madeTakes).forEach(markEditable);
    } else if (heard && isRecording(heard)) {
        markEditable(heard);
    }
}

function turnTo(clip) {
    var take = takeOf(clip), track = trackOf(clip);
    var isSource = !take && focus.job && isSourceOf(focus.job, clip);
    if (track !== focus.track) {
        focus.heard = heardOn(track);
    }
    focus.track = track;
    focus.clip = clip;
    focus.job = take ? take.job : isSource ? focus.job : null;
}

function turnToJob(job) {
    followUser();
    focus.track = job.track;
    focus.heard = heardOn(job.track);
    focus.clip = 0;
    focus.job = job;
}

function isSourceOf(job, clip) {
    var made = madeJobs[job.key];
    if (made && made.source) {
        return made.source === clip;
    }
    return trackOf(clip) === job.track && !takeOf(clip) && sourceLabel(labelOf(clip)) === job.label;
}

// 0 if it is not in Session, or if several clips could be it.
function sourceOf(job) {
    var found = sessionClips(job.track).filter(function (clip) { return isSourceOf(job, clip); });
    return found.length === 1 ? found[0] : 0;
}

function takeOnTrackInFocus() {
    return takeOf(focus.clip) || takeOf(focus.heard) || takeOf(focus.open);
}

function takeInFocus() {
    followUser();
    return takeOnTrackInFocus() || onlyTakePlaying();
}

// A job stays in focus once it has no takes left, so that Discard cannot run on into another.
function jobInFocus() {
    followUser();
    if (focus.job) {
        return focus.job;
    }
    var take = takeOnTrackInFocus() || newestTakeOf(focus.clip) || onlyTakePlaying() ||
        takeOfOnlyJob(childId(songView(), "selected_track"));
    focus.job = take && take.job;
    return focus.job;
}

function newestTakeOf(source) {
    function order(take) {
        return madeJobs[take.job.key] ? madeJobs[take.job.key].order : 0;
    }
    return takesOn(trackOf(source)).reduce(function (newest, take) {
        var later = !newest || order(take) >= order(newest);
        return later && isSourceOf(take.job, source) ? take : newest;
    }, null);
}

function onlyTakePlaying() {
    var playing = childIds(song(), "tracks").map(heardOn).map(takeOf).filter(Boolean);
    return playing.length === 1 ? playing[0] : null;
}

function takeOfOnlyJob(track) {
    var takes = trackOf(track) ? takesOn(track) : [];
    var others = takes.filter(function (take) { return take.job.key !== takes[0].job.key; });
    return takes.length && !others.length ? takes[0] : null;
}
