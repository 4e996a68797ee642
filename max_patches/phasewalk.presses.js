// Presses of the buttons that can be mapped. Those are parameters that Live stores, so it may also press
// them itself: on loading, on Undo and Redo, and from automation. The window's copies are not stored.

// A press this close to the loading of a Set or preset came from its stored values.
var BEFORE_LOAD_MS = 50, AFTER_LOAD_MS = 300;
// A second press counts only in this time, so a double click is one press.
var CONFIRM_AFTER_MS = 600, CONFIRM_WITHIN_MS = 20000;
// Of a parameter's `automation_state`. Touching the control overrides its automation.
var AUTOMATION_PLAYS = 1;
// Writing during an Undo would empty Redo, and put new steps in the way of the next Undo.
var WRITING_BUTTONS = ["Vary", "Vary Scene", "Arrange", "Evolve", "Keep", "More Like This", "Bring Back"];

var takesPresses = false;
var presses = [];
// Ignored ones too, for the self-test.
var pressCount = 0;
// The press that may have been an Undo: {button, takes, ready}.
var doubt = null;
var loadTimer = new Timer(function () { takesPresses = true; });
var pressTimer = new Timer(actOnPresses);
var doubtTimer = new Timer(function () {
    if (doubt && !doubt.ready) {
        doubt.ready = true;
        doubtTimer.start(CONFIRM_WITHIN_MS);
    } else {
        doubt = null;
    }
});

function press(button, inWindow, action) {
    pressCount += 1;
    if (takesPresses) {
        presses.push(function () {
            if (inWindow || !(isAutomation(button) || mayBeUndo(button))) {
                action();
            }
        });
        pressTimer.start(BEFORE_LOAD_MS);
    }
}

function actOnPresses() {
    presses.splice(0).forEach(function (act) { act(); });
}

function ignorePressesAWhile() {
    presses = [];
    takesPresses = false;
    loadTimer.start(AFTER_LOAD_MS);
}

function parameterOf(button) {
    return childIds(byPath("this_device"), "parameters").filter(function (parameter) {
        return valuesOf(parameter, "original_name").join(" ").replace(/"/g, "") === button;
    })[0] || 0;
}

// While Live records, a press by hand does not override the automation, and cannot be told from it.
function isAutomation(button) {
    var plays = numberOf(parameterOf(button), "automation_state") === AUTOMATION_PLAYS &&
        !numberOf(song(), "record_mode") && !numberOf(song(), "session_record");
    if (plays) {
        tell("Phasewalk ignores automation of " + button + ". Delete it, or press " + button + " in the Window.");
    }
    return plays;
}

// If a press is an Undo step, one by hand leaves nothing to redo. If it is none, the user is asked for
// a second press. Undoing an earlier press is not taken for that, as the takes between have changed.
function mayBeUndo(button) {
    var earlier = doubt;
    doubt = null;
    if (WRITING_BUTTONS.indexOf(button) < 0 || !numberOf(song(), "can_redo")) {
        return false;
    }
    var takes = JSON.stringify([sceneIds(), sceneTakes(), takesOn(focus.track), arrangementState()]);
    if (earlier && earlier.ready && earlier.button === button && earlier.takes === takes) {
        return false;
    }
    doubt = {button: button, takes: takes, ready: false};
    doubtTimer.start(CONFIRM_AFTER_MS);
    tell("Undo may have pressed " + button + ". If you did, press it again.");
    return true;
}
