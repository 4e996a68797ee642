// Takes in the Set. A take's name says all that is needed, so any device can work on it, at any time:
//     bass ~ walk 4821-2: octaves #kqzv       source, method, seed, number, idea and checksum
//     bass ~ walk 4821-2 (2): octaves #kqzv   the second job of that source and seed on its track
//     bass ~ walk 4821-2: octaves kept
// An idea may name parts, in any text without ~ or #. It ends in plain words:
//     Verse ~ scene 4821-2: Drums: extra kicks; 808: follows the kick #kqzv

var TAKE_NAME = /^((.*) ~ [a-z]+ (\d+)-\d+(?: \((\d+)\))?(?:: (?:[^~#]*: )?[a-z][a-z\d, ]*?)?)(?: #([a-z]{4})| (kept))?$/;

var SLOTS_AT_ONCE = 32;

// What only this device knows, until the Set is closed.
// By job: {job, source, scene, home, order, request, evolution, round, liked, role, isNew}.
// `scene` is an empty slot's, and `home` the one that any clip was heard in. `isNew` is for a new part.
// `liked` is the take that More Like This started from.
// A song has the `work` that writes its scenes or, in the Arrangement, what was `laid`.
// By clip, for the takes that it wrote: {slot, editable, finished, request, number, period, skipped}.
var madeJobs = {}, madeTakes = {};

// Null for any other clip. A take that is still being written has no checksum.
function takeOf(clip) {
    var parts = exists(clip) && TAKE_NAME.exec(nameOf(clip));
    if (!parts) {
        return null;
    }
    var take = takeNamed(parts);
    take.clip = clip;
    take.job = jobOf(trackOf(clip), take.label, take.seed, take.run);
    return take;
}

// What a match of TAKE_NAME tells.
function takeNamed(parts) {
    var words = /^ ~ ([a-z]+) \d+-(\d+)[^:]*(?:: (.*))?/.exec(parts[1].slice(parts[2].length));
    return {
        stem: parts[1], label: parts[2], method: words[1], seed: Number(parts[3]), number: Number(words[2]),
        run: Number(parts[4] || 1), idea: words[3] || "", checksum: parts[5], kept: Boolean(parts[6])
    };
}

function jobOf(track, label, seed, run) {
    return {track: track, label: label, seed: seed, run: run, key: [track, seed, run, label].join()};
}

// `takes` are those on the track.
function newJob(track, takes, label, seed) {
    var runs = takes.map(function (take) {
        return take.job.label === label && take.job.seed === seed ? take.job.run : 0;
    });
    return jobOf(track, label, seed, 1 + Math.max.apply(null, runs.concat(0)));
}

function stemFor(label, method, job, number, idea) {
    var run = job.run > 1 ? " (" + job.run + ")" : "";
    return label + " ~ " + method + " " + job.seed + "-" + number + run + (idea ? ": " + ideaInName(idea) : "");
}

function ideaInName(idea) {
    // A new part's chords would lose their capitals and sharps among the plain words.
    var split = /^([\s\S]*: )?([\s\S]*)$/.exec(idea.replace(/([^:]*), (on [A-G][^:]*)$/, " $2: $1"));
    var parts = (split[1] || "").replace(/~/g, "-").replace(/#/g, "\u266f");
    // Older devices would not know a take whose words have a hyphen.
    var words = split[2].toLowerCase().replace(/(\d)-(?=\d)/g, "$1 to ").replace(/[^a-z\d,]+/g, " ").replace(/^[^a-z]+/, "");
    return plainText(parts + (words || "varied"));
}

// A quote or a run of spaces may not survive renaming.
function plainText(text) {
    return text.replace(/"/g, "'").replace(/\s+/g, " ").trim();
}

function takeLabel(number, idea) {
    return "take " + number + (idea ? ": " + idea : "");
}

// Takes of a take are named for the first source.
function sourceLabel(label) {
    var parts = TAKE_NAME.exec(label);
    return plainText(parts ? parts[2] : label) || "Take";
}

function isUnkeptTake(clip) {
    var parts = TAKE_NAME.exec(nameOf(clip));
    return Boolean(parts) && !parts[6];
}

function sessionClips(track) {
    return childIds(track, "clip_slots").map(clipIn).filter(Boolean);
}

// Those in Session from the top down, and then those in take lanes.
function takesOn(track) {
    return lanesOf(track).reduce(function (clips, lane) {
        return clips.concat(childIds(lane, "arrangement_clips"));
    }, sessionClips(track)).map(takeOf).filter(Boolean);
}

// The same, a few slots at a time, into `found`.
function takeFindingSteps(track, found) {
    function add(clip) {
        var take = takeOf(clip);
        if (take) {
            found.push(take);
        }
    }
    return batches(childIds(track, "clip_slots"), function (slots) {
        slots.map(clipIn).filter(Boolean).forEach(add);
    }, SLOTS_AT_ONCE).concat(batches(lanesOf(track), function (lanes) {
        childIds(lanes[0], "arrangement_clips").forEach(add);
    }, 1));
}

function takesOfJob(job) {
    return takesOn(job.track).filter(function (take) { return take.job.key === job.key; });
}

// Of all that a device can see of a clip. It is rounded, so that saving the Set does not change it.
// The notes are given later, so that what the user does while they are written counts as an edit.
function checksumFor(clip, stem) {
    var shape = shapeOf(clip), place = isInSession(clip) ? [] : ["start_time", "end_time"];
    var settings = [
        place.map(function (edge) { return ticksOf(numberOf(clip, edge)); }),
        stem, numberOf(clip, "color"), numberOf(clip, "has_envelopes"), numberOf(clip, "muted"),
        SHAPE.map(function (property) { return ticksOf(shape[property]); })
    ];
    return function (notes) {
        return lettersOf(JSON.stringify(settings.concat([notes.map(function (note) {
            var row = rowOf(note);
            return MESSAGES.notes.row.map(function (field) { return row[field]; });
        })])));
    };
}

function checksumOf(clip, stem) {
    return checksumFor(clip, stem)(numberOf(clip, "is_midi_clip") ? notesOf(clip) : []);
}

// Names a clip or scene that is being written. Gives the name as it reads back, which the checksum
// must be made from: Max may change a number or a sign in it.
function nameUnfinished(id, stem) {
    rename(id, stem);
    return nameOf(id);
}

// Unless the user has changed the name meanwhile.
function addChecksum(id, stem, checksum) {
    if (nameOf(id) === stem) {
        rename(id, stem + " #" + checksum);
    }
}

function lettersOf(text) {
    var sum = 0, letters = "";
    for (var n = 0; n < text.length; n++) {
        sum = (sum * 65599 + text.charCodeAt(n)) % 2147483647;
    }
    for (; letters.length < 4; sum = Math.floor(sum / 26)) {
        letters += String.fromCharCode(97 + sum % 26);
    }
    return letters;
}

// Whether the user is seen to have edited, moved or renamed it, built a scene round it, or is
// recording into it.
function isUsersWork(take) {
    followScenes();
    var made = madeTakes[take.clip], scene = sceneOf(take.clip);
    var isMoved = scene >= 0 && (moved[take.clip] || hasLeftItsSlot(take.clip) || isInSong(scene));
    var unfinished = made && !made.finished;
    var edited = !unfinished && take.checksum !== checksumOf(take.clip, take.stem);
    return isMoved || edited || isRecording(take.clip);
}

function hasLeftItsSlot(clip) {
    return Boolean(madeTakes[clip]) && slotHolding(clip) !== madeTakes[clip].slot;
}

// Live does not show a device envelopes or note expression.
function mayHideEdits(take) {
    var made = madeTakes[take.clip];
    return !made || made.editable || !made.finished;
}

function markEditable(clip) {
    if (madeTakes[clip]) {
        madeTakes[clip].editable = true;
    }
}

function isRecording(clip) {
    return Boolean(numberOf(clip, "is_recording") || numberOf(clip, "is_overdubbing"));
}
