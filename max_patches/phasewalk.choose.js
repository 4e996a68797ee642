// Choosing among the last job's Session takes: Previous, Next, Keep and Discard.

var KEPT_NAME = / ~ [a-z]+ \d+-\d+ kept$/;
var KEPT_COLOUR = 0x1AFF2F;

// `at` is 0 for the source, and counts the takes from 1.
var choice = {sourceId: 0, takes: [], at: 0};

function startChoosing(sourceId) {
    choice = {sourceId: sourceId, takes: [], at: 0};
}

function remember(id) {
    var clip = byId(id);
    if (exists(clip) && isInSession(clip)) {
        choice.takes.push({id: id, state: stateOf(clip), kept: false});
    }
}

// All that a device can see of a clip and where it lies. If any of it differs, the user has been at it.
function stateOf(clip) {
    return JSON.stringify([
        idOf(slotHolding(clip)), nameOf(clip), numberOf(clip, "color"), shapeOf(clip),
        numberOf(clip, "has_envelopes"), numberOf(clip, "muted"), notesJson(clip)
    ]);
}

function clipAt(place) {
    var clip = byId(place ? choice.takes[place - 1].id : choice.sourceId);
    return exists(clip) && isInSession(clip) ? clip : null;
}

function withTakes(action) {
    whenIdle(function () {
        if (!choice.takes.some(function (take, n) { return clipAt(n + 1); })) {
            throw new Refusal("There are no new takes in Session. Press Vary first.");
        }
        action();
    });
}

function audition(direction) {
    withTakes(function () {
        var count = choice.takes.length + 1;
        do {
            choice.at = (choice.at + direction + count) % count;
        } while (!clipAt(choice.at));
        var clip = clipAt(choice.at);
        slotHolding(clip).call("fire");
        say("Playing " + (choice.at ? "take " + choice.at : "the source") + ": " + labelOf(clip));
    });
}

function previous() {
    audition(-1);
}

function next() {
    audition(1);
}

// The take that is playing; else the one that is selected.
function chosenTake() {
    var open = idOf(openClip());
    var present = choice.takes.filter(function (take, n) { return clipAt(n + 1); });
    return present.filter(function (take) { return take === choice.takes[choice.at - 1]; })[0] ||
        present.filter(function (take) { return numberOf(byId(take.id), "is_playing"); })[0] ||
        present.filter(function (take) { return take.id === open; })[0];
}

function keep() {
    withTakes(function () {
        var take = chosenTake();
        if (!take) {
            throw new Refusal("Play a take with Next, or select one, then press Keep.");
        }
        var clip = byId(take.id);
        if (TAKE_NAME.test(nameOf(clip))) {
            rename(clip, nameOf(clip) + " kept");
            clip.set("color", KEPT_COLOUR);
        }
        take.kept = true;
        say("Kept " + nameOf(clip) + ". Discard removes the others.");
    });
}

function discard() {
    withTakes(function () {
        var removed = 0, touched = 0;
        begin("Discarding...");
        runSteps(choice.takes.map(function (take, n) {
            return function () {
                var clip = take.kept ? null : clipAt(n + 1);
                if (clip && stateOf(clip) === take.state) {
                    slotHolding(clip).call("delete_clip");
                    removed += exists(byId(take.id)) ? 0 : 1;
                } else if (clip) {
                    touched += 1;
                }
            };
        }).concat(function () {
            finish(
                "Removed " + counted(removed, "take") + ", which the history still has." +
                (touched ? " Left " + touched + " that you edited, moved or renamed." : "")
            );
        }));
    });
}
