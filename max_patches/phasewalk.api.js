// Live's API without its quirks. A failed call only prints to the Max console, so callers check
// before they act and read back afterwards.

function ignore() {}

function byPath(path) {
    return new LiveAPI(ignore, path);
}

function byId(id) {
    return byPath("id " + id);
}

// A missing object's id is 0, "0" or "id 0".
function idOf(object) {
    return Number(String(object.id).replace("id ", ""));
}

function exists(object) {
    return idOf(object) !== 0;
}

function numberOf(object, property) {
    return Number(object.get(property)[0]);
}

// A name with spaces may come back as several atoms, or in quotes.
function nameOf(object) {
    return object.get("name").join(" ").replace(/^"(.* .*)"$/, "$1");
}

// Whether a name with spaces needs quotes differs between versions of Max.
function rename(object, name) {
    object.set("name", name);
    if (nameOf(object) !== name) {
        object.set("name", '"' + name.replace(/"/g, "'") + '"');
    }
}

function childIds(object, list) {
    return object.get(list).filter(function (atom) { return atom !== "id"; }).map(Number)
        .filter(function (id) { return id > 0; });
}

// Asking for a member that this version of Live lacks would print an error.
function offers(object, member) {
    return new RegExp("\\s" + member + "(\\s|$)").test(object.info);
}

function trackOf(object) {
    return byPath(/^live_set tracks \d+/.exec(object.unquotedpath)[0]);
}

// The device may sit in a rack, but its path still starts with its track's.
function ownTrack() {
    return trackOf(byPath("this_device"));
}

function isInSession(clip) {
    return /clip_slots \d+ clip$/.test(clip.unquotedpath);
}

function slotHolding(clip) {
    return byPath(clip.unquotedpath.replace(/ clip$/, ""));
}

function slotOf(track, scene) {
    return byPath(track.unquotedpath + " clip_slots " + scene);
}

function clipIn(slot) {
    return byPath(slot.unquotedpath + " clip");
}

function notesOf(clip) {
    return JSON.parse(notesJson(clip)).notes;
}

function notesJson(clip) {
    return String(clip.call("get_all_notes_extended"));
}
