// A press replaces the takes of earlier presses, once its own are written. Bring Back writes them again.

var MOST_BROUGHT_BACK = 8;

// A round is what one press made: {place, result, sources, write, job, colour, written, replaced, isBack}.
// It replaces the rounds of the same `place`. `written` has {id, take} for each clip or scene that may
// yet be replaced, and `replaced` has the takes that were. `write` writes a result into the Set.
var rounds = [];
// Those with takes to bring back. The next is the last.
var replacedRounds = [];
// By clip or scene: what a press has started from.
var builtOn = {};
var addedScenes = [];

function writeRound(place, result, sources, write) {
    write(result, {
        place: place, result: result, sources: sources, write: write,
        job: null, colour: 0, written: [], replaced: [], isBack: false
    });
}

// A job that is brought back keeps its name, unless another has taken that since.
function formerJob(round) {
    return round && round.job && madeJobs[round.job.key].round === round ? round.job : null;
}

// Evolve's takes and the monitor's have no round. Takes that are made with Tidy off are never replaced.
function addToRound(round, job, id, take) {
    if (!round) {
        return;
    }
    round.job = job;
    round.replaced = apartFrom(round.replaced, take);
    if (panel.tidies) {
        round.written.push({id: id, take: take});
        rounds = apartFrom(rounds, round).concat(round);
    }
}

function apartFrom(list, item) {
    return list.filter(function (each) { return each !== item; });
}

function roundsBefore(round) {
    return apartFrom(round && panel.tidies ? rounds : [], round).filter(function (other) {
        return other.place === round.place;
    });
}

// The last scene in use, if this round may replace it. New scenes go right below it, or each press would
// leave one more empty scene above its takes.
function sceneToReplace(round) {
    var scene = sceneIds()[placeAfter(0) - 2], take = sceneTakeOf(scene);
    return take && !take.kept && roundsBefore(round).some(function (other) {
        return other.written.some(function (entry) { return entry.id === scene; });
    }) ? scene : 0;
}

// They count what they do in `outcome`.
function tidyingSteps(round, outcome) {
    return [function () {
        followUser();
        stepsNext(roundsBefore(round).map(function (old) {
            return function () { stepsNext(replacingSteps(old, outcome, round.isBack)); };
        }));
    }, function () {
        if (outcome.removed) {
            addedScenes = withoutEmptyScenes(addedScenes.filter(function (scene) {
                return exists(scene) && !builtOn[scene] && !moved[scene] && !tempoOf(scene).length;
            }));
        }
    }];
}

function replacingSteps(round, outcome, isForEarlier) {
    var entries = round.written, isSong = round.job.kind === "song", free = [];
    var waiting = [], count = round.replaced.length;
    // Only a take that plays is tried again at the next press.
    function whenFree(entry, action) {
        var take = round.job.kind ? exists(entry.id) && sceneTakeOf(entry.id) : takeOf(entry.id);
        if (!take || take.kept || builtOn[entry.id]) {
            return;
        }
        (take.scene ? whenSceneMayGo : whenTakeMayGo)(take, [], outcome, function () {
            var clips = take.scene ? clipsOfScene(take.scene).filter(Boolean) : [take.clip];
            if (clips.some(isPlayingOrFrozen)) {
                outcome.playing += 1;
                waiting.push(entry);
            } else {
                action(take);
            }
        });
    }
    function replace(entry) {
        whenFree(entry, function (take) {
            if ((take.scene ? removeScene : removeTake)(take, outcome)) {
                round.replaced = apartFrom(round.replaced, entry.take).concat(entry.take);
            }
        });
    }
    function each(action) {
        return entries.map(function (entry) { return action.bind(null, entry); });
    }
    // A song goes whole or stays whole.
    var steps = !isSong ? each(replace) : each(function (entry) {
        whenFree(entry, function () { free.push(entry); });
    }).concat(function () {
        if (free.length === entries.length) {
            stepsNext(each(replace));
        } else {
            waiting = free.length + waiting.length === entries.length ? entries : [];
        }
    });
    return steps.concat(function () {
        round.written = waiting;
        rounds = waiting.length ? rounds : apartFrom(rounds, round);
        if (round.replaced.length > count) {
            queueReplaced(round, isForEarlier);
        }
    });
}

function isPlayingOrFrozen(clip) {
    return isLaunched(clip) || Boolean(numberOf(trackOf(clip), "is_frozen"));
}

// What Bring Back replaces comes last, so that pressing it again goes further back.
function queueReplaced(round, comesLast) {
    var others = apartFrom(replacedRounds, round).filter(hasReplaced).slice(1 - MOST_BROUGHT_BACK);
    replacedRounds = comesLast ? [round].concat(others) : others.concat(round);
}

function hasReplaced(round) {
    return round.replaced.length > 0;
}

function tidyingText(outcome, noun) {
    var replaced = outcome.removed + outcome.emptied;
    var left = outcome.edited + outcome.doubtful.length + outcome.playing;
    return [
        replaced ? "Replaced " + counted(replaced, noun) + "." : "",
        left ? "Left " + counted(left, "earlier " + noun) + " that you opened, edited, moved or are playing." : ""
    ].filter(Boolean).join(" ");
}

function tidy(on) {
    panel.tidies = on;
}

function bringback(inWindow) {
    press("Bring Back", inWindow, function () { whenIdle(bringBack); });
}

// For the track or scenes in focus, if they have takes to bring back.
function bringBack() {
    followUser();
    var job = focus.sceneJob || focus.job || newestJobOf(focus.clip), made = job && madeJobs[job.key];
    var all = replacedRounds.filter(hasReplaced), here = all.filter(function (each) {
        return made && made.round && made.round.place === each.place;
    });
    var round = here.pop() || all.pop();
    if (!round) {
        throw new Refusal("There are no replaced takes to bring back. The monitor can send any take of the history.");
    }
    // If it cannot be written, the next press tries another.
    queueReplaced(round, true);
    round.sources.forEach(function (source) {
        if (source.id && !hasLoopAsRead(source)) {
            throw new Refusal("The source of those takes is gone, or has another loop. Send them from the monitor.");
        }
        source.mayBeEdited = true;
    });
    var result = Object.create(round.result);
    result.takes = round.replaced.slice().sort(function (a, b) { return a.number - b.number; });
    round.isBack = true;
    begin("Bringing takes back...");
    round.write(result, round);
}
