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

function notesJson(clip) {
    return String(clip.call("get_all_notes_extended"));
}
