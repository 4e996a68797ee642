// Which takes the user has moved by dragging their scenes. Live tells only the order of the scenes.

var sceneOrder = [];
// By the id of a scene or a clip, and by the key of a song whose sections have changed places.
var moved = {};

function followScenes() {
    var now = sceneIds(), before = among(sceneOrder, now), after = among(now, sceneOrder);
    sceneOrder = now;
    if (before.join() === after.join() || isOwnSceneDragged(before, after)) {
        return;
    }
    var from = placesIn(before), to = placesIn(after);
    function passed(others) {
        return function (scene) {
            return others.some(function (other) { return (from[other] < from[scene]) !== (to[other] < to[scene]); });
        };
    }
    var shifted = after.filter(passed(after)), takes = shifted.filter(holdsOnlyTakes);
    var dragged = takes.filter(passed(without(shifted, takes))), rest = without(takes, dragged);
    // Of takes that have only passed each other, any may be the one that was dragged.
    var reordered = rest.filter(passed(rest));
    dragged.concat(reordered).forEach(function (scene) {
        clipsOfScene(scene).filter(Boolean).concat(scene).forEach(function (id) { moved[id] = true; });
    });
    reordered.map(sceneTakeOf).forEach(function (take) {
        if (take && take.job.kind === "song") {
            moved[take.job.key] = true;
        }
    });
}

// Dragging a scene selects it.
function isOwnSceneDragged(before, after) {
    var selected = [selectedScene()];
    return without(before, selected).join() === without(after, selected).join() && !holdsOnlyTakes(selected[0]);
}

function holdsOnlyTakes(scene) {
    return Boolean(sceneTakeOf(scene)) || (hasNameOrClips(scene) && !isInSong(sceneIds().indexOf(scene)));
}

// Of one job's scenes, from the top down, those that may have been moved before the Set was opened.
// The others are still below the user's scenes, in order, and are most of the job.
function movedEarlier(takes) {
    var scenes = sceneIds(), end = endOfSong();
    var below = takes.filter(function (take) { return scenes.indexOf(take.scene) >= end; });
    var isAsWritten = 2 * below.length > takes.length && below.every(function (take, n) {
        return n === 0 || below[n - 1].number < take.number;
    });
    return takes.filter(function (take) {
        return !madeScenes[take.scene] && !(isAsWritten && below.indexOf(take) >= 0);
    }).map(function (take) { return take.scene; });
}

function placesIn(ids) {
    var places = {};
    ids.forEach(function (id, place) { places[id] = place; });
    return places;
}

function among(ids, others) {
    var places = placesIn(others);
    return ids.filter(function (id) { return id in places; });
}

function without(ids, others) {
    var places = placesIn(others);
    return ids.filter(function (id) { return !(id in places); });
}
