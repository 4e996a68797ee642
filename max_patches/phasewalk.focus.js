// Which take and job the user means: the last that they selected, launched or made.

// `clip` was selected or launched last, and `turns` counts such moves. `open` is the editor's clip.
var focus = {track: 0, job: null, clip: 0, open: 0, turns: 0};
// The same for scenes and songs. While `sceneJob` is set, the buttons act on it.
focus.sceneJob = null;
focus.scene = focus.selectedScene = 0;
// What the monitor was last told is playing.
var reported = "";
// By track: the clip that played at the last look. Tracks join as they come into focus.
var heard = {};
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
    followScenes();
    var open = openClip(), selected = selectedScene();
    if (selected !== focus.selectedScene && (focus.sceneJob || sceneTakeOf(selected))) {
        focus.turns += 1;
        turnToScene(selected);
    }
    focus.selectedScene = selected;
    if (open && open !== focus.open) {
        turnTo(open);
    }
    focus.open = open;
    markEditable(open);
    var launched = Object.keys(heard).map(Number).map(launchedOn).filter(Boolean);
    var here = launched.filter(function (clip) { return trackOf(clip) === focus.track; });
    var takes = launched.filter(takeOf);
    // A scene launches many clips at once, which says nothing about a change of track.
    if (here.length || takes.length === 1) {
        turnTo(here[0] || takes[0]);
    }
    // Session Record can write automation into any clip that plays.
    if (numberOf(song(), "session_record")) {
        Object.keys(madeTakes).forEach(markEditable);
    }
    reportPlaying(false);
}

// It is no choice of the user's, so the focus stays.
function selectScene(scene) {
    if (scene) {
        assign(songView(), "selected_scene", "id " + scene);
        focus.selectedScene = selectedScene();
        focus.open = openClip();
    }
}

// Tells the monitor which take plays on the track in focus. Number 0 is the job's source.
function reportPlaying(again) {
    var clip = heard[focus.track], job = focus.sceneJob || focus.job, made = job && madeJobs[job.key];
    var isSource = made && (made.source === clip || made.source === focus.scene);
    var take = madeTakes[clip] || (isSource && clip ? {request: made.request, number: 0} : {});
    var now = take.request ? [take.request, take.number].join() : "";
    if (now && (again || now !== reported)) {
        transmit(packet("playing", {request: take.request, take: take.number}));
    }
    reported = now;
}

// The clip that has started on the track since the last look, or 0.
function launchedOn(track) {
    var before = heard[track], clip = heardOn(track);
    if (exists(track)) {
        heard[track] = clip;
    } else {
        delete heard[track];
    }
    if (madeTakes[clip] && isRecording(clip)) {
        markEditable(clip);
    }
    return clip === before ? 0 : clip;
}

function turnTo(clip) {
    var take = takeOf(clip), job = focus.job;
    focus.turns += 1;
    setFocus(trackOf(clip), clip, take ? take.job : job && isSourceOf(job, clip) && sourceOf(job) === clip ? job : null);
    turnToScene(isInSession(clip) ? sceneIds()[sceneOf(clip)] : 0);
    focus.sceneJob = laidJobWith(clip) || focus.sceneJob;
}

function setFocus(track, clip, job) {
    if (!heard.hasOwnProperty(track)) {
        heard[track] = heardOn(track);
    }
    focus.track = track;
    focus.clip = clip;
    focus.job = job;
}

// Unless the user has turned to another take since asking for the job.
function turnToJob(job, turnsWhenAsked) {
    followUser();
    var stays = focus.turns !== turnsWhenAsked && takeOf(focus.clip);
    if (stays) {
        heard[job.track] = heardOn(job.track);
    } else {
        setFocus(job.track, 0, job);
        focus.sceneJob = null;
    }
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
    var made = madeJobs[job.key];
    if (made && made.source) {
        return exists(made.source) && isInSession(made.source) && trackOf(made.source) === job.track ? made.source : 0;
    }
    var found = sessionClips(job.track).filter(function (clip) { return isSourceOf(job, clip); });
    return found.length === 1 ? found[0] : 0;
}

function takeInFocus() {
    followUser();
    return takeOf(focus.clip) || takeOf(heardOn(focus.track)) || takeOf(focus.open) ||
        onlyTakePlaying();
}

// A job stays in focus once it has no takes left, so that Discard cannot run on into another.
function jobInFocus() {
    followUser();
    if (!focus.job) {
        var take = takeOfSource(focus.clip) || onlyTakePlaying() ||
            takeOfOnlyJob(childId(songView(), "selected_track"));
        if (take) {
            setFocus(take.job.track, focus.clip, take.job);
        }
    }
    return focus.job;
}

// The one that plays, or else one of the newest job.
function takeOfSource(source) {
    function rank(take) {
        var made = madeJobs[take.job.key];
        return take.clip === playing ? Infinity : made ? made.order : 0;
    }
    var track = trackOf(source), playing = heardOn(track);
    var best = takesOn(track).reduce(function (leader, take) {
        var ahead = !leader || rank(take) >= rank(leader);
        return ahead && isSourceOf(take.job, source) ? take : leader;
    }, null);
    if (best && isInSession(source) && sourceOf(best.job) !== source) {
        throw new Refusal("Several clips here have that name. Select one of the takes.");
    }
    return best;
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
