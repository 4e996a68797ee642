// A song's locators. A device can add or delete one only at the playhead, and moving that would make
// the music jump. So they wait until Live has stopped.

var LOCATOR_MS = 10, LOCATOR_TRIES = 50;

// To add: {time, name, clips, onAdded}, while one of `clips` starts there. To delete: {time, name, id}.
var dueLocators = [];
// Whether Live ignored the last try, whose other locators were then given up.
var areLocatorsStuck = false;

// They are not in the order of their times.
function locators() {
    return childIds(song(), "cue_points");
}

function locatorAt(time) {
    return locators().filter(function (locator) { return isAt(locator, "time", time); })[0] || 0;
}

function isAt(id, property, time) {
    return ticksOf(numberOf(id, property)) === ticksOf(time);
}

// Of those that are to stay. It is -1 if there is none.
function lastLocatorTime() {
    var going = dueLocators.map(function (due) { return due.id; });
    return without(locators(), going).reduce(function (last, locator) { return Math.max(last, numberOf(locator, "time")); }, -1);
}

// In Live 11 the name cannot be set, and the locator keeps its number.
function namesLocators() {
    return Number(invoke(byPath("live_app"), "get_major_version")) >= 12;
}

function isPlaying() {
    return Boolean(numberOf(song(), "is_playing"));
}

// One call both adds and deletes, so this is asked in the same step.
function isStillDue(due) {
    var there = locatorAt(due.time);
    if (due.id) {
        return there === due.id && nameOf(there) === due.name;
    }
    return !there && due.clips.some(function (clip) { return exists(clip) && isAt(clip, "start_time", due.time); });
}

// A step, which puts the playhead back afterwards. It leaves the rest if playback starts.
function settleLocators() {
    var home = numberOf(song(), "current_song_time"), hasMoved = false;
    areLocatorsStuck = false;
    function movePlayhead(time) {
        hasMoved = true;
        assign(song(), "current_song_time", Math.min(time, numberOf(song(), "song_length")));
    }
    function settleNext() {
        while (dueLocators.length && !isStillDue(dueLocators[0])) {
            dueLocators.shift();
        }
        var due = dueLocators[0];
        if (isPlaying() || !(due || hasMoved)) {
            return;
        }
        movePlayhead(due ? due.time : home);
        if (due) {
            waitFor(function () { return isPlaying() || isAt(song(), "current_song_time", due.time); }, toggle, LOCATOR_TRIES);
        }
    }
    function toggle() {
        if (isPlaying() || !isStillDue(dueLocators[0])) {
            settleNext();
            return;
        }
        var due = dueLocators.shift();
        invoke(song(), "set_or_delete_cue");
        waitFor(function () { return Boolean(locatorAt(due.time)) !== Boolean(due.id); }, function () {
            if (!due.id) {
                nameLocator(locatorAt(due.time), due);
            }
            settleNext();
        }, LOCATOR_TRIES);
    }
    // Live carries out these calls some time after they return.
    function waitFor(isDone, then, tries) {
        if (!tries) {
            dueLocators = [];
            movePlayhead(home);
            areLocatorsStuck = true;
            return;
        }
        pauseAfterStep(LOCATOR_MS);
        stepsNext([function () {
            if (isDone()) {
                then();
            } else {
                waitFor(isDone, then, tries - 1);
            }
        }]);
    }
    settleNext();
}

function nameLocator(locator, due) {
    if (namesLocators()) {
        rename(locator, due.name);
    }
    due.onAdded({id: locator, time: due.time, name: nameOf(locator)});
}

function locatorsText() {
    return areLocatorsStuck ? "Live would not add or delete the locators. Do that by hand." :
        dueLocators.length ? "The locators follow when you stop playback." : "";
}

// Not after an Undo, because a write would empty Redo.
function settleLocatorsOnceStopped() {
    if (dueLocators.length && !evolution && !isPlaying() && !numberOf(song(), "can_redo")) {
        whenIdle(function () {
            begin("Updating the song's locators...");
            runSteps([settleLocators, function () { finish(locatorsText() || "The song's locators are up to date."); }]);
        });
    }
}
