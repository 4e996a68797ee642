// What no documentation settles. The self-test reports each answer, and the device works with any.

var TEST_EDITS = 20;
// Long enough for a change of a parameter to reach the script.
var PARAMETER_MS = 100;

var selfScheduled = 0;
var selfSchedulingTask = new Task(function () {
    selfScheduled += 1;
    if (selfScheduled < 2) {
        selfSchedulingTask.schedule(0);
    }
}, this);

// One with no name only prepares a later one, which gives Live time to act in between.
var PROBES = [
    ["", function () {
        selfScheduled = 0;
        selfSchedulingTask.schedule(0);
    }],
    ["", function (bench) {
        madeTakes[bench.clip] = {editable: false};
        assign(songView(), "selected_track", "id " + bench.track);
        assign(songView(), "detail_clip", "id " + bench.clip);
    }],
    ["notices an open clip", function (bench) {
        return madeTakes[bench.clip].editable;
    }],
    ["", function () {
        assign(songView(), "selected_track", "id " + ownTrack());
    }],
    ["open clip after a change of track", function (bench) {
        return childId(songView(), "detail_clip") === bench.clip ? "stays" : "goes";
    }],
    ["", function (bench) {
        var slot = childIds(bench.track, "clip_slots").filter(function (each) { return !clipIn(each); })[0];
        assign(songView(), "selected_track", "id " + bench.track);
        assign(songView(), "detail_clip", "id " + bench.clip);
        bench.hasEmptySlot = Boolean(slot);
        selectScene(slot && sceneOfSlot(slot));
    }],
    ["an empty slot", function (bench) {
        return !bench.hasEmptySlot ? "not tried" : openClip() ? "leaves the last clip open" :
            highlightedEmptySlot() ? "can be varied" : "is not highlighted in Session View";
    }],
    ["", function () {
        assign(songView(), "selected_track", "id " + ownTrack());
    }],
    ["a new scene", function (bench) {
        return bench.selectsScenes === undefined ? "not tried" : bench.selectsScenes ? "is selected" : "is not selected";
    }],
    ["a new clip", function (bench) {
        return grooveOf(bench.clip) ? "has a groove" : "has no groove";
    }],
    ["punctuation in names", function (bench) {
        var name = "a: $1; b, \\ 007 \u266f";
        rename(bench.clip, name);
        return nameOf(bench.clip) === name ? "stays" : "changes";
    }],
    ["Follow Actions", function (bench) {
        return offers(bench.clip, "follow_action\\w*") ? "offered" : "absent";
    }],
    ["tuning", function () {
        var system = tuningSystem(), tuning = system && stepsOf(system);
        function fields(property) {
            return offers(system, property) ? valuesOf(system, property).join(" ").replace(/[^\w.-]+/g, " ").trim() : "absent";
        }
        if (!tuning) {
            return system ? "cannot be read" : offers(song(), "tuning_system") ? "none is loaded" : "absent";
        }
        return counted(tuning.steps.length, "step") + " in " + tuning.octave + " cents, lowest note " +
            fields("lowest_note") + ", reference pitch " + fields("reference_pitch");
    }],
    ["Bypass Tuning", function (bench) {
        return offers(bench.track, "\\w*tun(ed|ing)\\w*") ? "offered" : "absent";
    }],
    // A script cannot read the Max window.
    ["a deleted clip's id", function (bench) {
        exists(remember(bench.twin));
        return "tried once, so look above for an error";
    }],
    ["timers", function () {
        var app = byPath("live_app"), load = "average_process_usage";
        return !offers(app, load) ? "run" : "run with audio " + (numberOf(app, load) ? "on" : "off");
    }],
    ["a Task that schedules itself", function () {
        return selfScheduled > 1 ? "runs again" : "does not run again";
    }],
    ["", function (bench) {
        for (var n = 1; n <= TEST_EDITS; n++) {
            rename(bench.clip, "edit" + n);
        }
    }],
    // Redo follows at once, in case the one step held more than these edits.
    ["undo steps for " + TEST_EDITS + " edits", function (bench) {
        invoke(song(), "undo");
        var left = exists(bench.clip) && /^edit(\d+)$/.exec(nameOf(bench.clip));
        invoke(song(), "redo");
        var undone = TEST_EDITS - (left ? Number(left[1]) : 0);
        return undone ? String(Math.ceil(TEST_EDITS / undone)) : "none";
    }],
    ["grouping of Undo steps", function () {
        return offers(song(), "begin_undo_step") ? "offered" : "absent";
    }],
    ["", function () {
        countPresses(toggleHome);
    }],
    ["a button that Live sets", function () {
        var isPressed = pressCount > 0;
        countPresses(function () {
            invoke(song(), "undo");
            invoke(song(), "redo");
        });
        return isPressed ? "is pressed" : "is not pressed";
    }],
    ["Undo after a press", function () {
        var isPressed = pressCount > 0;
        countPresses(toggleHome);
        return isPressed ? "presses again" : "does not press again";
    }]
];

// Those that come before the next step, none of which is acted on.
function countPresses(act) {
    ignorePressesAWhile();
    pressCount = 0;
    act();
    pauseAfterStep(PARAMETER_MS);
}

// Home writes nothing, should its press come late.
function toggleHome() {
    var parameter = parameterOf("Home");
    assign(parameter, "value", numberOf(parameter, "value") ? 0 : 1);
}

// Each device opens the same port as it loads, and then moves to its own. This does so again.
function clashOnPort() {
    var port = randomPort(), rival = patcher.newdefault(0, 0, "udpreceive", port, "@quiet", 1);
    listenOn(port);
    listenOn(randomPort());
    patcher.remove(rival);
}
