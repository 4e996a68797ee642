// Keeps the piano roll on the job in focus, and takes its clicks.
// The takes are read from the Set, so edits show. That is done in short steps, and never during other work.

// The clip in the editor is read again in one of this many looks, unless it has more notes than that.
var LOOKS_FOR_EDITS = 3, MOST_NOTES_WATCHED = 1000;

// `takes` are on show. `sizes` has the number of notes of each clip that was read for them.
// `wanted` is the job that the `steps` are drawing. `names` and `edited` tell when that is out of date.
var preview = {
    takes: [], sizes: {}, chosen: -1, wanted: null, steps: [], isStale: false,
    names: "", edited: {clip: 0, summary: ""}, looks: 0
};
var previewTimer = new Timer(function () {
    if (busy) {
        return;
    }
    if (preview.steps.length) {
        evenIfBusy(preview.steps.shift());
        previewTimer.start(1);
    } else {
        evenIfBusy(followPreview);
    }
});

// After any work on the Set.
function refreshPreview() {
    preview.isStale = true;
    preview.steps = [];
    previewTimer.start(1);
}

function followPreview() {
    if (busy || preview.steps.length) {
        return;
    }
    var job = focus.sceneJob || focus.job || newestJobOf(focus.clip) || preview.wanted;
    if (job && isOutOfDate(job)) {
        preview.wanted = job;
        preview.isStale = false;
        preview.steps = drawingSteps(job);
        previewTimer.start(1);
    }
    showChosen();
}

function isOutOfDate(job) {
    return hasEdits() || preview.isStale || !preview.wanted || job.key !== preview.wanted.key ||
        takeNames() !== preview.names;
}

// Of those that this device made from the clip.
function newestJobOf(source) {
    return Object.keys(madeJobs).reduce(function (newest, key) {
        var made = madeJobs[key], isNewer = !newest || made.order > madeJobs[newest.key].order;
        return source && made.source === source && made.job && isNewer ? made.job : newest;
    }, null);
}

function idOf(take) {
    return take.scene || take.clip;
}

// These change when a take is kept, renamed or deleted.
function takeNames() {
    return preview.takes.map(idOf).map(function (id) { return exists(id) ? nameOf(id) : ""; }).join();
}

// Whether a clip of the picture has changed in the editor. A long one counts as changed once it is closed.
function hasEdits() {
    var last = preview.edited, clip = focus.open in preview.sizes ? focus.open : 0;
    if (clip === last.clip && preview.looks++ % LOOKS_FOR_EDITS) {
        return false;
    }
    var isShort = clip !== 0 && preview.sizes[clip] <= MOST_NOTES_WATCHED;
    preview.edited = {clip: clip, summary: isShort ? JSON.stringify(loopOf(clip)) : ""};
    return clip === last.clip ? preview.edited.summary !== last.summary : last.clip !== 0;
}

function drawingSteps(job) {
    var found = [], cards = [], sizes = {}, sources = {}, tracks = job.kind ? childIds(song(), "tracks") : [job.track];
    function read(clip) {
        var loop = loopOf(clip);
        if (loop) {
            sizes[clip] = loop.notes.length;
        }
        return loop;
    }
    function readSources() {
        var origin = job.kind ? findSourceScene(job, cards[0].take.label) : findSource(cards[0].take);
        var clips = job.kind ? clipsOfScene(origin) : [origin];
        previewNext(clips.filter(Boolean).map(function (clip) {
            return function () { sources[trackOf(clip)] = read(clip); };
        }));
    }
    function readCard(card) {
        var clips = job.kind ? clipsOfScene(card.take.scene) : [card.take.clip];
        previewNext(clips.filter(Boolean).map(function (clip) {
            return function () {
                var loop = read(clip), track = trackOf(clip);
                if (loop) {
                    card.loops[track] = markChanges(loop, sources[track], madeTakes[clip] || {});
                }
            };
        }));
    }
    function send() {
        var lanes = lanesFor(cards, tracks.filter(exists)), steps = stepsAcross(cards.length);
        toRoll(["clear", steps].concat(lanes.map(function (lane) { return lane.rows; })));
        previewNext(cards.map(function (card) {
            return function () { cardMessages(card, lanes, steps).forEach(toRoll); };
        }));
    }
    function readAll() {
        cards = (job.kind && !job.isLaid ? sceneTakes() : found).filter(function (take) {
            return take.job.key === job.key;
        }).map(function (take) { return {take: take, loops: {}}; });
        cards.sort(function (a, b) { return a.take.number - b.take.number; });
        previewNext((cards.length ? [readSources] : []).concat(cards.map(function (card) {
            return readCard.bind(null, card);
        }), send));
    }
    return (job.kind || !exists(job.track) ? [] : takeFindingSteps(job.track, found)).concat(readAll, function () {
        preview.takes = cards.map(function (card) { return card.take; });
        preview.sizes = sizes;
        preview.names = takeNames();
        toRoll(["show"]);
        showChosen();
    });
}

function previewNext(steps) {
    preview.steps = steps.concat(preview.steps);
}

function toRoll(message) {
    outlet(TO_PANEL, ["roll"].concat(message));
}

// The take that Keep would mark.
function showChosen() {
    var ids = preview.takes.map(idOf), place = ids.indexOf(focus.sceneJob ? focus.scene : focus.clip);
    if (place < 0 && !focus.sceneJob && !takeOf(focus.clip)) {
        place = ids.indexOf(heard[focus.track]);
    }
    if (place !== preview.chosen) {
        preview.chosen = place;
        toRoll(["chosen", place]);
    }
}

// A click on the roll. It does not open the take, so a later press may still replace that.
function choose(place) {
    evenIfBusy(function () {
        var take = preview.takes[place];
        followUser();
        if (!take || !exists(idOf(take))) {
            throw new Refusal("That take is no longer in the Set. Click another.");
        }
        if (take.scene) {
            playScene(take.job, take.scene);
        } else {
            playClip(take.job, take.clip);
        }
    });
}
