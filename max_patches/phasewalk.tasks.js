// Timers, and work that is done a step at a time so that Live keeps drawing.

// Two Tasks take turns, because Max may not let one schedule itself.
function Timer(action) {
    var running = 1, owner = this;
    var tasks = [0, 1].map(function (n) {
        return new Task(function () {
            running = n;
            action();
        }, owner);
    });
    this.cancel = function () {
        tasks.forEach(function (task) { task.cancel(); });
    };
    this.start = function (milliseconds) {
        this.cancel();
        tasks[1 - running].schedule(milliseconds);
    };
    timers.push(this);
}

var timers = [];
var busy = false;
var work = null;
// `focus.turns` as it was when the work began.
var turnsWhenBegun = 0;
var stepTimer = new Timer(function () { guarded(nextStep); });

// If a step is refused, `explain` may add to the reason.
function runSteps(steps, explain) {
    work = {steps: steps, explain: explain};
    stepTimer.start(0);
}

function stepsNext(steps) {
    work.steps = steps.concat(work.steps);
}

function pauseAfterStep(milliseconds) {
    work.pause = milliseconds;
}

function nextStep() {
    work.pause = 1;
    work.steps.shift()();
    if (work.steps.length) {
        stepTimer.start(work.pause);
    } else {
        work = null;
    }
}

function begin(text) {
    busy = true;
    followUser();
    turnsWhenBegun = focus.turns;
    say(text);
}

function finish(text) {
    busy = false;
    say(text);
    refreshPreview();
}

// Something that the user can put right, in words for the panel.
function Refusal(text) {
    this.text = text;
}

function whenIdle(action) {
    if (loaded && !busy) {
        guarded(action);
    }
}

// For what takes one step, and whose refusal must not stop the work that is going on.
function evenIfBusy(action) {
    try {
        action();
    } catch (problem) {
        tell(reasonFor(problem));
    }
}

function tell(text) {
    say(busy ? text + " Still working..." : text);
}

function reasonFor(problem) {
    return problem instanceof Refusal ? problem.text : "Phasewalk hit a bug: " + problem;
}

// Whatever goes wrong shows on the panel, and leaves the device ready for another try.
function guarded(action) {
    try {
        action();
    } catch (problem) {
        var text = reasonFor(problem), explain = work && work.explain;
        cancelRequest();
        work = null;
        finish(explain ? explain(text) : text);
    }
}
