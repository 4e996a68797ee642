// Checks, in the user's own Live, what the device takes for granted. It works on a track of its own.

var TEST_NAME = "Phasewalk self-test \u00e9\u591c";
var TEST_TRACK = "Phasewalk self-test";

function testNotes() {
    function note(pitch, start) {
        return {
            pitch: pitch, start_time: start, duration: 1 / 3, velocity: 99.5, mute: 0,
            probability: 0.25, velocity_deviation: -5, release_velocity: 30
        };
    }
    var notes = [note(0, -1), note(127, 1 / 3)];
    for (var n = 0; n < BATCH - 2; n++) {
        notes.push(note(40 + n % 50, Math.floor(n / 50)));
    }
    return notes;
}

function sameNotes(clip, notes) {
    function text(list) {
        return list.map(function (note) { return JSON.stringify(rowOf(note)); }).sort().join();
    }
    return text(notesOf(clip)) === text(notes);
}

// Each builds on those before it, and returns whether Live did as expected.
var CHECKS = [
    ["create clip", function (bench) {
        bench.clip = emptyClipIn(slotOf(bench.track, 0), 4);
        return numberOf(bench.clip, "length") === 4 && trackOf(bench.clip) === bench.track;
    }],
    ["write notes", function (bench) {
        invoke(bench.clip, "add_new_notes", {notes: testNotes()});
        return sameNotes(bench.clip, testNotes());
    }],
    ["selection", function (bench) {
        invoke(bench.clip, "select_all_notes");
        return selectionOf(readClip(bench.clip)).length === BATCH;
    }],
    ["names", function (bench) {
        rename(bench.clip, TEST_NAME);
        return nameOf(bench.clip) === TEST_NAME;
    }],
    ["launch settings", function (bench) {
        return CLIP_SETTINGS.every(function (property) {
            var before = numberOf(bench.clip, property);
            assign(bench.clip, property, 1);
            var isSet = numberOf(bench.clip, property) === 1;
            assign(bench.clip, property, before);
            return isSet;
        });
    }],
    ["scenes", function () {
        return !isSpare(sceneIds()[0]);
    }],
    ["hearing", function (bench) {
        assign(bench.track, "mute", 1);
        return !isAudible(bench.track) && numberOf(slotOf(bench.track, 1), "has_stop_button") === 1;
    }],
    ["duplicate", function (bench) {
        bench.twin = duplicateIn(slotOf(bench.track, 1), bench.clip);
        return sameNotes(bench.twin, testNotes());
    }],
    ["double loop", function (bench) {
        repeatEnvelopes(bench.twin, 16);
        return numberOf(bench.twin, "loop_end") === 16 && notesOf(bench.twin).length > 3 * BATCH;
    }],
    ["long answers", function (bench) {
        return notesIn(invoke(bench.twin, "get_all_notes_extended")) ? "whole" : "cut, so read in parts";
    }],
    ["remove many notes", function (bench) {
        var notes = notesOf(bench.twin);
        invoke(bench.twin, "remove_notes_by_id", notes.slice(0, BATCH).map(function (note) {
            return note.note_id;
        }));
        return notesOf(bench.twin).length === notes.length - BATCH;
    }],
    ["markers", function (bench) {
        return [1, 0].every(function (looping) {
            var shape = shapeFrom({numerator: 7, denominator: 8, start: 14 * BEAT * (1 + looping)});
            shape.looping = looping;
            shape.loop_end = shape.end_marker = shape.loop_start + 7;
            reshape(bench.twin, shape);
            var now = shapeOf(bench.twin);
            return SHAPE.every(function (property) { return now[property] === shape[property]; });
        });
    }],
    ["delete clip", function (bench) {
        deleteClip(bench.twin);
        return !exists(bench.twin);
    }],
    ["new scenes", function (bench) {
        var scene = createScene(-1);
        if (!scene) {
            return "no room";
        }
        bench.selectsScenes = selectedScene() === scene;
        var isNamed = [TEST_NAME, ""].every(function (name) {
            rename(scene, name);
            return nameOf(scene) === name;
        });
        deleteScene(scene);
        return isNamed && !exists(scene);
    }],
    ["take lanes", function (bench) {
        if (!hasLanes(bench.track)) {
            return "absent";
        }
        emptyLaneClip(newLaneClip(bench.track, 0, 8));
        var clip = newLaneClip(bench.track, 0, 8);
        reshape(clip, shapeOf(bench.clip));
        invoke(clip, "add_new_notes", {notes: testNotes()});
        return spanOfClip(clip) === 8 && sameNotes(clip, testNotes()) && lanesOf(bench.track).length === 1;
    }],
    ["Arrangement clips", function (bench) {
        var start = 4 * Math.floor(lastLocatorTime() / 4) + 4, laying = {scratch: 0, scene: 0};
        var clip = blankAt(laying, bench.clip, start, 8);
        removeScratch(laying);
        invoke(clip, "add_new_notes", {notes: testNotes()});
        bench.laid = copyAt(clip, start + 8, 8);
        deleteClip(clip);
        return !exists(clip) && spanOfClip(bench.laid) === 8 && sameNotes(bench.laid, testNotes());
    }],
    ["", function (bench) {
        bench.isPlaying = isPlaying();
        if (bench.laid && !bench.isPlaying) {
            dueLocators.push({
                time: numberOf(bench.laid, "start_time"), name: TEST_TRACK, clips: [bench.laid],
                onAdded: function (locator) { bench.locator = locator; }
            });
            settleLocators();
        }
    }],
    ["", function (bench) {
        if (bench.locator) {
            dueLocators.push(bench.locator);
            settleLocators();
        }
    }],
    ["locators", function (bench) {
        if (bench.isPlaying) {
            return "not tried while Live plays";
        }
        return Boolean(bench.locator) && !locatorAt(bench.locator.time) &&
            (namesLocators() ? bench.locator.name === TEST_TRACK : "ok, without names");
    }]
];

function selftest() {
    whenIdle(function () {
        if (sceneIds().length < 2) {
            throw new Refusal("The self-test needs two scenes. Add one.");
        }
        var reselect = savedSelection(), results = [];
        var bench = {
            track: changeList(song(), "tracks", function () { invoke(song(), "create_midi_track", -1); })
        };
        if (!bench.track) {
            throw new Refusal("The self-test needs room for one more track. Try it in a new Set.");
        }
        rename(bench.track, TEST_TRACK);
        begin("Testing... If this stays, Live runs no timers: turn its audio engine on.");
        runSteps(CHECKS.concat(PROBES).map(function (check) {
            return function () { results.push([check[0], attempt(check[1], bench)]); };
        }).concat(function () {
            removeTestTrack();
            reselect();
            testDaemon(results.filter(function (result) { return result[0]; }));
        }));
    });
}

// By its name, because undoing and redoing may have given it a new id.
function removeTestTrack() {
    var last = childIds(song(), "tracks").pop();
    if (nameOf(last) === TEST_TRACK) {
        deleteWithClips(last, "tracks", "delete_track");
    }
}

function attempt(check, bench) {
    try {
        var outcome = check(bench);
        return outcome === true ? "ok" : outcome || "FAILED";
    } catch (problem) {
        return "FAILED (" + (problem.text || problem) + ")";
    }
}

// Full-sized messages both ways, which at amount 0 must come back as they went.
function testDaemon(results) {
    if (!link.connected) {
        showResults(results.concat([["daemon", "FAILED (not connected)"]]));
        return;
    }
    var clip = {
        name: TEST_NAME, notes: testNotes(), start: 0, end: 4, numerator: 4, denominator: 4,
        loops: 1, tempo: 120, scale: 0, pads: [], selection: []
    };
    var settings = {
        amount: 0, bars: 0, raw: "no", method: "auto", song: "no", density: 0, register: 0, syncopation: 0
    };
    clashOnPort();
    ask(requestFor([clip], [], [], settings, 0), function (reply) {
        var back = realise(resultFrom(reply, [{start: 0}]).takes[0].parts[0], []);
        var whole = contentOf(back) === contentOf(testNotes());
        showResults(results.concat([
            ["two devices on one port", "ok, with " + counted(link.devices, "device") + " connected"],
            ["daemon", whole ? "ok" : "FAILED"]
        ]));
    }, function () {
        showResults(results.concat([["two devices on one port, or the daemon", "FAILED"]]));
    });
}

function showResults(results) {
    var app = byPath("live_app");
    var version = ["major", "minor", "bugfix"].map(function (part) {
        return invoke(app, "get_" + part + "_version");
    }).join(".");
    var setting = "Live " + version + ", Max " + max.version + ", " + max.os + ", protocol " + VERSION;
    var failed = results.filter(function (result) { return /^FAILED/.test(result[1]); });
    var lines = results.map(function (result) { return result.join(": "); });
    post("Phasewalk self-test. " + setting + ". " + lines.join("; ") + "\n");
    var names = failed.map(function (result) { return result[0]; }).join(", ");
    finish(
        "Self-test " + (failed.length ? "failed: " + names : "passed") + ". " + setting + ". " +
        "To copy the report, right-click the title bar and choose Open Max Window."
    );
}
