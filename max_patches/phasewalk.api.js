// Live's API without its quirks. Tracks, clips and the rest are passed around as ids, 0 for none.
// A failed call only prints to the Max console, so callers check first and read back afterwards.

// Live never frees a LiveAPI object, so this one is pointed at whatever is needed.
var cursor = null;
var cursorId = 0;
// The ids of what has been deleted. Live may print an error each time that one is tried.
var gone = {};

function openApi() {
    cursor = new LiveAPI(function () {}, "live_set");
}

// A missing object's id is 0, "0" or "id 0".
function readCursorId() {
    cursorId = Number(String(cursor.id).replace("id ", ""));
    return cursorId;
}

function byPath(path) {
    cursor.path = "";
    cursor.path = path;
    return remember(readCursorId());
}

// Undo may bring an id back.
function remember(id) {
    delete gone[id];
    return id;
}

function forget(id) {
    gone[id] = true;
}

// A bad id would leave the cursor where it was, so the path is cleared first.
function exists(id) {
    if (!id || gone[id]) {
        return false;
    }
    cursor.path = "";
    cursor.id = id;
    if (readCursorId() !== id) {
        forget(id);
    }
    return cursorId === id;
}

function pointAt(id) {
    return (id !== 0 && id === cursorId) || exists(id);
}

// An empty name or list may come as "", and not as an array.
function valuesOf(id, property) {
    var values = pointAt(id) ? cursor.get(property) : "";
    return values === "" ? [] : [].concat(values);
}

function numberOf(id, property) {
    return Number(valuesOf(id, property)[0] || 0);
}

function childIds(id, list) {
    return valuesOf(id, list).map(Number).filter(function (child) { return child > 0; }).map(remember);
}

function childId(id, name) {
    return childIds(id, name)[0] || 0;
}

function assign(id, property, value) {
    if (pointAt(id)) {
        cursor.set(property, value);
    }
}

// Each write may be a step in Live's Undo history, so none is made that changes nothing.
function update(id, property, value) {
    if (numberOf(id, property) !== value) {
        assign(id, property, value);
    }
}

// Written out, because `apply` on one of Max's own functions has crashed Live.
function invoke(id, name, a, b, c, d) {
    if (!pointAt(id)) {
        return null;
    }
    switch (arguments.length - 2) {
    case 0: return cursor.call(name);
    case 1: return cursor.call(name, a);
    case 2: return cursor.call(name, a, b);
    default: return cursor.call(name, a, b, c, d);
    }
}

// Calls a function that changes one of the object's lists, and gives what it added.
function changeList(id, list, act) {
    var before = childIds(id, list);
    act();
    before.forEach(forget);
    return without(childIds(id, list), before)[0] || 0;
}

// Asking for a member that this version of Live lacks would print an error.
function offers(id, member) {
    return pointAt(id) && new RegExp("\\s" + member + "(\\s|$)").test(cursor.info);
}

// A name with spaces may come back as several atoms, or in quotes.
function nameOf(id) {
    return valuesOf(id, "name").join(" ").replace(/^"(.* .*)"$/, "$1");
}

// Whether a name with spaces needs quotes differs between versions of Max.
function rename(id, name) {
    assign(id, "name", name);
    if (nameOf(id) !== name) {
        assign(id, "name", '"' + name.replace(/"/g, "'") + '"');
    }
}

function pathOf(id) {
    return pointAt(id) ? String(cursor.unquotedpath) : "";
}

function song() {
    return byPath("live_set");
}

function songView() {
    return childId(song(), "view");
}

// Also for a device in a rack, whose path still starts with its track's.
function trackOf(id) {
    var path = /^live_set tracks \d+/.exec(pathOf(id));
    return path ? byPath(path[0]) : 0;
}

function ownTrack() {
    return trackOf(byPath("this_device"));
}

// From 0. It is -1 for a clip in the Arrangement, and for one that is gone.
function sceneOf(clip) {
    var place = /clip_slots (\d+) clip$/.exec(pathOf(clip));
    return place ? Number(place[1]) : -1;
}

function isInSession(clip) {
    return sceneOf(clip) >= 0;
}

function slotHolding(clip) {
    return byPath(pathOf(clip).replace(/ clip$/, ""));
}

function slotOf(track, scene) {
    return childIds(track, "clip_slots")[scene] || 0;
}

function clipIn(slot) {
    return childId(slot, "clip");
}

// Not in a take lane.
function deleteClip(clip) {
    if (isInSession(clip)) {
        var slot = slotHolding(clip);
        changeList(slot, "clip", function () { invoke(slot, "delete_clip"); });
    } else {
        var track = trackOf(clip);
        changeList(track, "arrangement_clips", function () { invoke(track, "delete_clip", "id " + clip); });
    }
}

// Of a scene or a track, by its place in the Set's list. Its slots and clips go with it.
function deleteWithClips(id, list, call) {
    var slots = childIds(id, "clip_slots"), inside = slots.concat(slots.map(clipIn));
    changeList(song(), list, function () { invoke(song(), call, childIds(song(), list).indexOf(id)); });
    if (!exists(id)) {
        inside.forEach(forget);
    }
}

// Gives a function that selects again what is selected now.
function savedSelection() {
    // Selecting a scene may open a clip, and opening a clip may select its track and scene.
    var names = ["selected_scene", "detail_clip", "selected_track", "selected_scene"];
    var ids = names.map(childId.bind(null, songView()));
    return function () {
        names.forEach(function (name, n) {
            if (childId(songView(), name) !== ids[n] && exists(ids[n])) {
                assign(songView(), name, "id " + ids[n]);
            }
        });
    };
}
