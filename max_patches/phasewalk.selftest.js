// Checks, in the user's own Live, what the device takes for granted. It works on a track of its own.

var TEST_NAME = "Phasewalk self-test \u00e9\u591c";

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
        bench.clip = newSessionClip(bench.track, 0, null);
        return numberOf(bench.clip, "length") === 4 && idOf(trackOf(bench.clip)) === idOf(bench.track);
    }],
    ["write notes", function (bench) {
        bench.clip.call("add_new_notes", {notes: testNotes()});
        return sameNotes(bench.clip, testNotes());
    }],
    ["selection", function (bench) {
        bench.clip.call("select_all_notes");
        return selectionOf(readClip(bench.clip)).length === BATCH;
    }],
    ["names", function (bench) {
        rename(bench.clip, TEST_NAME);
        return nameOf(bench.clip) === TEST_NAME;
    }],
    ["scenes", function () {
        return !isSpare(0);
    }],
    ["duplicate", function (bench) {
        bench.twin = newSessionClip(bench.track, 1, bench.clip);
        return sameNotes(bench.twin, testNotes());
    }],
    ["double loop", function (bench) {
        repeatEnvelopes(bench.twin, 8);
        return numberOf(bench.twin, "loop_end") === 8 && notesOf(bench.twin).length > BATCH;
    }],
    ["remove many notes", function (bench) {
        var notes = notesOf(bench.twin);
        bench.twin.call("remove_notes_by_id", notes.slice(0, BATCH).map(function (note) {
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
        var id = idOf(bench.twin);
        slotHolding(bench.twin).call("delete_clip");
        return !exists(byId(id));
    }],
    ["take lanes", function (bench) {
        if (!offers(bench.track, "create_take_lane")) {
            return "absent";
        }
        var clip = newLaneClip(bench.track, bench.clip, TEST_NAME, 8);
        reshape(clip, shapeOf(bench.clip));
        clip.call("add_new_notes", {notes: testNotes()});
        var span = numberOf(clip, "end_time") - numberOf(clip, "start_time");
        return span === 8 && sameNotes(clip, testNotes());
    }]
];

function selftest() {
    whenIdle(function () {
        var song = byPath("live_set"), before = childIds(song, "tracks");
        if (song.getcount("scenes") < 2) {
            throw new Refusal("The self-test needs two scenes. Add one.");
        }
        song.call("create_midi_track", -1);
        var added = childIds(song, "tracks").filter(function (id) { return before.indexOf(id) < 0; });
        if (added.length !== 1) {
            throw new Refusal("The self-test needs room for one more track. Try it in a new Set.");
        }
        var bench = {track: byId(added[0])}, results = [];
        begin("Testing...");
        runSteps(CHECKS.map(function (check) {
            return function () { results.push([check[0], attempt(check[1], bench)]); };
        }).concat(function () {
            var place = childIds(song, "tracks").indexOf(added[0]);
            if (place >= 0) {
                song.call("delete_track", place);
            }
            testDaemon(results);
        }));
    });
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
        label: TEST_NAME, notes: testNotes(), start: 0, end: 4, numerator: 4, denominator: 4,
        loops: 1, tempo: 120, scale: 0, selection: []
    };
    ask(requestFor(clip, [], {amount: 0, bars: 0, raw: "no", method: "auto"}, 0), function (reply) {
        var back = realise(resultFrom(reply).takes[0], []).map(keyOf).sort().join();
        var whole = back === testNotes().map(keyOf).sort().join();
        showResults(results.concat([["daemon", whole ? "ok" : "FAILED"]]));
    });
}

function showResults(results) {
    var app = byPath("live_app");
    var version = ["major", "minor", "bugfix"].map(function (part) {
        return app.call("get_" + part + "_version");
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
