// Evolve: while a clip or scene loops, one of a set of takes comes in every so many bars.
// Each write may be a step in Live's Undo history, and a launch is none. So the takes are written
// together, and again only when the user changes something.

var EVOLVE_MS = 100;
var LEAST_EVOLVED = 8;
// Changed settings are followed once they have been steady for this many looks. If they go on
// changing, they are followed after this many, and only so often while one take plays.
var STEADY_LOOKS = 3, CHANGING_LOOKS = 15, MOST_RENEWALS = 2;
// One source is read again in this many looks, to see if it was edited.
var READING_LOOKS = 5;
// Evolve writes no more once it has had to leave this many takes that may hold the user's edits.
var MOST_LEFT = 32;

// A version is {clips, scene, label}, with a clip or 0 for each of `home`'s, which are the sources.
// The first part leads. `given` has the version that Evolve last gave each part.
var evolution = null;
var evolveTimer = new Timer(function () { evenIfBusy(followEvolution); });

function evolves(index) {
    panel.evolvesScene = index === 1;
}

function every(index) {
    panel.every = 1 << index;
}

function evolve(inWindow) {
    press("Evolve", inWindow, function () {
        if (!evolution) {
            whenIdle(startEvolving);
            return;
        }
        evolution.isEnding = evolution.wantsHome = !evolution.isEnding;
        showEvolution();
    });
}

function home(inWindow) {
    press("Home", inWindow, function () {
        if (evolution) {
            evolution.wantsHome = evolution.playing !== evolution.home;
            evolution.laps = evolution.wantsHome ? evolution.laps : 0;
            showEvolution();
        } else {
            tell("Home is for while Evolve runs. Press Previous or Next to reach a take's source.");
        }
    });
}

function startEvolving() {
    var scene = panel.evolvesScene ? selectedScene() : 0;
    var clips = scene ? clipsOfScene(scene).filter(isSounding) : [readClip(selectedClip()).id];
    clips = clips.filter(function (clip) { return isInSession(clip) && numberOf(clip, "looping"); });
    if (!clips.length) {
        throw new Refusal("Evolve needs a MIDI clip in Session View with Loop on. Select one.");
    }
    // The longest sets the pace.
    clips.sort(function (a, b) { return numberOf(b, "length") - numberOf(a, "length"); });
    var tracks = clips.map(trackOf).map(checkWritable);
    // A method that lacks its second clip is refused before anything is launched.
    if (PARTNER_USES[panel.method] !== "manner") {
        partnersFor(null);
    }
    var source = {clips: clips, scene: scene, label: scene ? sceneLabel(scene) : labelOf(clips[0])};
    if (heardOn(tracks[0]) !== clips[0] || !numberOf(song(), "is_playing")) {
        (scene ? fireScene : fireClip)(scene || clips[0]);
    }
    evolution = {
        home: source, tracks: tracks, written: [], queue: [], playing: source, previous: null,
        laps: 0, position: 0, wantsHome: false, wantsNext: false, isEnding: false, left: 0,
        given: clips.map(function () { return source; }),
        scenes: [], contents: clips.map(summaryOf), looks: 0, turns: 0,
        asked: null, seen: null, steady: 0, changing: 0, renewals: 0, remarks: ""
    };
    followUser();
    tracks.forEach(function (track) { heard[track] = heardOn(track); });
    setFocus(tracks[0], clips[0], null);
    focus.sceneJob = null;
    evolution.turns = focus.turns;
    showEvolution();
    evolveTimer.start(EVOLVE_MS);
    renewTakes();
}

// Of all that makes a source's takes out of date.
function summaryOf(clip) {
    var isHeard = exists(clip) && isSounding(clip) && isAudible(trackOf(clip));
    return isHeard ? lettersOf(contentOf(notesOf(clip)) + numberOf(clip, "length")) : "";
}

function versionWith(clip, part) {
    return [evolution.home].concat(evolution.written).filter(function (version) {
        return clip !== 0 && version.clips[part] === clip;
    })[0] || null;
}

function isEvolved(clip) {
    return evolution.tracks.some(function (_, part) { return versionWith(clip, part); });
}

function isEvolvedJob(job) {
    return Boolean(madeJobs[job.key]) && madeJobs[job.key].evolution === evolution;
}

// Whether the buttons act on Evolve, and not on another job that the user has turned to.
function isOnEvolution() {
    followUser();
    var job = focus.sceneJob || focus.job;
    return evolution !== null && (!job || isEvolvedJob(job));
}

// Keep means what was heard, unless the user has picked out another take.
function isKeepingHeard() {
    followUser();
    var take = evolution && (sceneTakeOf(focus.scene) || takeOf(focus.clip));
    return evolution !== null && (!take || (isEvolvedJob(take.job) && focus.turns === evolution.turns));
}

function stepEvolution(direction) {
    if (direction < 0) {
        throw new Refusal("Evolve does not go back. Press Home for the source.");
    }
    evolution.wantsNext = true;
    tell("The next take comes in when this loop ends.");
}

function followEvolution() {
    var e = evolution, track = e.tracks[0];
    evolveTimer.start(EVOLVE_MS);
    var isStopped = !numberOf(song(), "is_playing"), next = versionWith(launchedOrPlaying(track), 0);
    var now = versionWith(playingOn(track), 0);
    var hasLostLead = !next || !exists(e.home.clips[0]);
    if (hasLostLead || (e.isEnding && (isStopped || next === e.home))) {
        if (isStopped || !launchOtherParts(e.home, true)) {
            whenIdle(endEvolving);
        }
        return;
    }
    if (now && !isStopped) {
        followLaps(now);
        var version = (next === now && launchIfDue()) || next;
        launchOtherParts(version, e.wantsHome && version === e.home);
    }
    followSettings();
}

function followLaps(now) {
    var e = evolution, position = beatsIntoLap(now.clips[0]);
    if (now !== e.playing) {
        e.previous = e.playing;
        e.playing = now;
        e.laps = e.renewals = 0;
        e.wantsHome = e.wantsHome && now !== e.home;
        e.wantsNext = false;
        e.turns = focus.turns;
        showEvolution();
    } else if (position < e.position - 0.25) {
        e.laps += 1;
        if (!e.queue.length && !busy) {
            e.asked = null;
            e.renewals = 0;
        }
    }
    e.position = position;
}

// On the leading track. Gives the version, or null.
function launchIfDue() {
    var e = evolution, clip = e.playing.clips[0], length = numberOf(clip, "length");
    var isDue = e.wantsNext || (e.laps + 1) * length > beatsOfTurn() - 1e-6;
    e.queue = e.queue.filter(function (version) { return exists(version.clips[0]); });
    var choices = e.wantsHome ? [e.home] : isDue ? e.queue.filter(function (version) {
        return version !== e.playing;
    }) : [];
    // One of those that have waited longest, so that the order does not repeat.
    var version = choices[Math.floor(Math.random() * choices.length / 3)];
    if (!version || !isTimeToLaunch(version.clips[0], clip, e.wantsHome)) {
        return null;
    }
    e.queue = e.queue.filter(function (each) { return each !== version; });
    e.queue = e.queue.concat(e.wantsHome ? [] : [version]);
    launchPart(version, 0);
    return version;
}

function launchPart(version, part) {
    var track = evolution.tracks[part];
    fireClip(version.clips[part]);
    heard[track] = heardOn(track);
    evolution.given[part] = version;
}

// Each follows the leader when its own loop ends. Gives whether any has yet to be launched.
// A track on which the user has launched something else is left alone, though `isRecall` brings
// back one that plays another take.
function launchOtherParts(version, isRecall) {
    var e = evolution;
    return e.tracks.filter(function (track, part) {
        var own = part > 0 && versionWith(launchedOrPlaying(track), part);
        if (own === version) {
            e.given[part] = version;
        }
        if (!own || own === version || !exists(version.clips[part]) || (own !== e.given[part] && !isRecall)) {
            return false;
        }
        var isDue = playingOn(track) === own.clips[part] &&
            isTimeToLaunch(version.clips[part], own.clips[part], version === e.home);
        if (isDue) {
            launchPart(version, part);
        }
        return !isDue;
    }).length > 0;
}

function evolvedSettings() {
    var settings = panelSettings([{start: 0, end: 64, numerator: 4, denominator: 4}]);
    settings.seed = panel.hold && settings.seed;
    return JSON.stringify([settings, evolution.contents, partnerId, panel.trackStyle, panel.keepsMpe]);
}

function followSettings() {
    var e = evolution, part = (e.looks++ / READING_LOOKS) % e.contents.length;
    if (part % 1 === 0) {
        e.contents[part] = summaryOf(e.home.clips[part]);
    }
    var settings = evolvedSettings();
    e.steady = settings === e.seen ? e.steady + 1 : 0;
    e.changing = settings === e.asked ? 0 : e.changing + 1;
    e.seen = settings;
    var isOverdue = e.changing >= CHANGING_LOOKS && e.renewals < MOST_RENEWALS;
    if (e.changing && (e.steady >= STEADY_LOOKS || isOverdue) && !e.isEnding) {
        whenIdle(renewTakes);
    }
}

// Until the first new take is written, the queue is empty and the one that plays goes on.
function renewTakes() {
    var e = evolution;
    e.asked = evolvedSettings();
    e.changing = 0;
    e.renewals += 1;
    if (e.left >= MOST_LEFT) {
        throw new Refusal(
            "Evolve has left " + e.left + " takes that may hold your edits. Stop it, and press Discard."
        );
    }
    e.queue = [];
    var hooks = {
        settings: {takes: Math.max(panel.takes, LEAST_EVOLVED), bars: 0},
        before: function () { return removalSteps(false); },
        onTake: adopt,
        onUnfinished: function (scene) { e.written.push({clips: [], scene: scene}); },
        after: function (remarks) {
            e.remarks = remarks;
            showEvolution();
        }
    };
    if (e.home.scene) {
        varyScene(e.home.scene, false, hooks);
    } else {
        varyClip(readClip(e.home.clips[0]), hooks);
    }
}

function adopt(clip, scene, label) {
    var e = evolution, slots = childIds(scene, "clip_slots"), tracks = childIds(song(), "tracks");
    var clips = !scene ? [clip] : e.tracks.map(function (track) {
        return clipIn(slots[tracks.indexOf(track)]);
    });
    var version = {clips: clips, scene: scene, label: label};
    e.written.push(version);
    clips.map(trackOf).forEach(checkUnfrozen);
    clips.filter(Boolean).forEach(launchOnTheBar);
    e.queue.push(version);
}

// Steps that remove Evolve's takes as Discard would, but for those that are needed yet.
function removalSteps(isLast) {
    var e = evolution, outcome = newOutcome();
    return e.written.map(function (version) {
        return function () {
            if (isLast || !(isInPlay(version) || version === justHeard())) {
                e.written.splice(e.written.indexOf(version), 1);
                if (version.scene) {
                    // An unfinished scene has no checksum, so this is all that can show an edit.
                    var isUntouched = !clipsOfScene(version.scene).some(function (clip) {
                        return clip !== 0 && mayHideEdits({clip: clip});
                    });
                    discardScene(version.scene, isUntouched ? [version.scene] : [], outcome);
                } else {
                    discardTake(takeOf(version.clips[0]), [], outcome);
                }
            }
        };
    }).concat(function () {
        e.left += outcome.edited + outcome.doubtful.length;
        if (isLast || e.home.scene) {
            e.scenes = withoutEmptyScenes(e.scenes);
        }
    });
}

// The user may have launched a take's whole scene, with its copies of other clips.
function isInPlay(version) {
    return (version.scene ? clipsOfScene(version.scene) : version.clips).some(isLaunched);
}

function endEvolving() {
    var e = evolution, isChanging = e.tracks.some(function (track, part) {
        return versionWith(playingOn(track), part) && playingOn(track) !== launchedOrPlaying(track);
    });
    // Live has yet to let go of a take.
    if (isChanging && numberOf(song(), "is_playing")) {
        return;
    }
    // A take that plays on some track, or will when the transport starts, stays.
    var idle = e.written.filter(function (version) { return !isInPlay(version); });
    e.left += e.written.length - idle.length;
    e.written = idle;
    evolveTimer.cancel();
    begin("Ending Evolve...");
    function end() {
        evolution = null;
        showEvolution();
        return "Evolve has ended." +
            (e.left ? " It left " + counted(e.left, "take") + " that you opened, edited, moved or are playing." : "");
    }
    runSteps(removalSteps(true).concat(function () { finish(end()); }), function (reason) {
        return end() + " " + reason;
    });
}

// A press comes late, so in a take's first bar it means the take before.
function justHeard() {
    var e = evolution, isEarly = e.laps === 0 && e.position < Math.min(beatsInBar(), beatsOfTurn() / 2);
    return isEarly && e.previous && e.previous !== e.home ? e.previous : e.playing;
}

function keepHeard() {
    var e = evolution, version = justHeard();
    var take = version.scene ? sceneTakeOf(version.scene) : takeOf(version.clips[0]);
    if (version === e.home) {
        throw new Refusal("That was the source. Press Keep while a take plays.");
    }
    if (!take) {
        throw new Refusal("You have renamed that take, so it is yours already.");
    }
    version.clips.map(trackOf).forEach(checkUnfrozen);
    e.queue = e.queue.filter(function (each) { return each !== version; });
    version.clips.forEach(function (clip, part) { launchLike(e.home.clips[part], clip); });
    markKept(version.scene || take.clip, take.stem);
    tell("Kept " + take.stem + ".");
}

function showEvolution() {
    var e = evolution;
    outlet(TO_PANEL, ["evolve", "text", e && !e.isEnding ? "Stop Evolving" : "Evolve"]);
    if (e && !busy) {
        say("Evolving " + e.home.label + ". " + (e.wantsHome ? "The source comes back when this loop ends." :
            "Playing " + (e.playing === e.home ? "the source" : e.playing.label) + ".") +
            (e.remarks && " " + e.remarks));
    }
}
