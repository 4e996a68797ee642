// Live's notes to the daemon's rounded ones, and a take's back to exact ones.

function ticksOf(beats) {
    return Math.floor(beats * BEAT + 0.5);
}

function rowOf(note) {
    var start = ticksOf(note.start_time);
    return {
        pitch: note.pitch,
        start: start,
        duration: Math.max(ticksOf(note.start_time + note.duration) - start, 1),
        velocity: Math.round(note.velocity),
        mute: note.mute ? 1 : 0,
        probability: Math.round(note.probability * 1000),
        velocity_deviation: Math.round(note.velocity_deviation),
        release_velocity: Math.round(note.release_velocity)
    };
}

// `sources` are varied together, and `band` only sounds along. The clips of one partner share a `use`.
function requestFor(sources, partners, band, settings, keep, title) {
    var lines = Object.keys(settings).map(function (key) { return key + "=" + settings[key]; });
    var tuning = tuningRows(), packets = [
        packet("vary", {version: VERSION, keep: keep}),
        packet("title", {}, textRows(title || "")),
        packet("settings", {}, textRows(lines.join("\n")))
    ];
    function add(clip, use) {
        var rows = clip.notes.map(rowOf);
        rows.forEach(function (row) { row.pitch += clip.semitones || 0; });
        packets.push(
            packet("clip", {
                use: use,
                start: ticksOf(clip.start),
                end: ticksOf(clip.end),
                percussion: clip.percussion ? 1 : 0,
                loops: clip.loops,
                scale: clip.scale
            }),
            packet("name", {}, textRows(clip.name)),
            packet("metres", {}, [
                {numerator: clip.numerator, denominator: clip.denominator, start: 0}
            ]),
            packet("tempos", {}, [{start: 0, pace: Math.round(60e6 / clip.tempo)}]),
            packet("pads", {}, clip.pads || padRows(clip.drums, clip.notes, true)),
            packet("tuning", {}, clip.percussion ? [] : tuning),
            packet("notes", {}, rows),
            packet("selection", {}, clip.selection.map(function (place) { return {note: place}; }))
        );
        if (clip.once) {
            packets.push(packet("once"));
        }
    }
    sources.forEach(function (clip) { add(clip, VARIED); });
    band.forEach(function (clip) {
        add(clip, HEARD);
        packets.push(packet("band"));
    });
    partners.forEach(function (clip, n) { add(clip, clip.use || FIRST_PARTNER + n); });
    return packets;
}

// `sources` are the clips that were to be varied. An offer brings its own.
function resultFrom(reply, sources) {
    var result = null;
    try {
        result = partsRead(reply);
    } catch (problem) {
        // A part was out of its place, or a recipe was cut short.
    }
    var starts = result && result.source ? [result.source.start / BEAT] :
        sources.map(function (source) { return source.start; });
    var isWhole = result && reply[0].name === "result" && result.takes.length && result.takes.every(function (take) {
        return take.parts.length === starts.length && take.parts.every(function (part, n) {
            return part.end > starts[n];
        });
    });
    if (!isWhole) {
        throw new Refusal("The daemon's answer is damaged. Run phasewalk doctor in a terminal.");
    }
    return result;
}

function partsRead(reply) {
    var result = {seed: reply[0].values.seed, role: "", key: "", label: "", remarks: "", takes: []};
    reply.forEach(function (part) {
        var take = result.takes[result.takes.length - 1];
        if (part.name === "remarks" || part.name === "key" || part.name === "label") {
            result[part.name] += textOf(part.rows).replace(/\n/g, " ");
        } else if (part.name === "source") {
            result.source = part.values;
        } else if (part.name === "take") {
            result.takes.push({
                number: result.takes.length + 1, period: part.values.period / BEAT, method: "", recipe: "", parts: []
            });
        } else if (part.name === "method" || part.name === "recipe") {
            take[part.name] += textOf(part.rows);
        } else if (part.name === "part") {
            result.role = ROLES[part.values.role];
            take.parts.push({end: part.values.end / BEAT, rows: []});
        } else if (part.name === "played") {
            part.rows.forEach(function (row) { take.parts[take.parts.length - 1].rows.push(row); });
        }
    });
    result.takes.forEach(function (take) { take.recipe = JSON.parse(take.recipe); });
    return result;
}

// A take's part as Live's notes. What a row left alone is copied exactly from its parent, if that is known.
function realise(part, parents) {
    var entries = part.rows.map(function (row) {
        var model = parents[row.parent] && parents[row.parent].notes[row.origin];
        var note = noteOf(row, model), semitones = parents.length ? parents[0].semitones : 0;
        note.pitch = Math.min(Math.max(note.pitch - semitones, 0), 127);
        return {note: note, exact: model && !row.changed && note.start_time === model.start_time};
    });
    separateTouchingNotes(entries);
    return entries.map(function (entry) { return entry.note; });
}

// A fresh object without note_id, which would make Live refuse the whole call.
function noteOf(row, model) {
    var old = model ? rowOf(model) : {};
    var start = row.start === old.start ? model.start_time : row.start / BEAT;
    var sameTime = row.start === old.start && row.duration === old.duration;
    return {
        pitch: row.pitch,
        start_time: start,
        duration: sameTime ? model.duration : (row.start + row.duration) / BEAT - start,
        velocity: row.velocity === old.velocity ? model.velocity : row.velocity,
        mute: row.mute,
        probability: model ? model.probability : row.probability / 1000,
        velocity_deviation: model ? model.velocity_deviation : row.velocity_deviation,
        release_velocity: model ? model.release_velocity : row.release_velocity
    };
}

function copyOfNote(note) {
    return noteOf(rowOf(note), note);
}

function movedBy(notes, beats) {
    return notes.map(function (note) {
        var copy = copyOfNote(note);
        copy.start_time += beats;
        return copy;
    });
}

// Notes that touch in ticks can overlap by a sliver in beats, and Live would cut or drop one.
function separateTouchingNotes(all) {
    all.sort(function (a, b) {
        return a.note.pitch - b.note.pitch || a.note.start_time - b.note.start_time;
    });
    for (var n = 1; n < all.length; n++) {
        var first = all[n - 1].note, second = all[n].note;
        var sliver = first.start_time + first.duration - second.start_time;
        var most = Math.min(1 / BEAT, first.duration, second.duration) - 1e-9;
        if (first.pitch !== second.pitch || sliver <= 1e-9 || sliver > most) {
            continue;
        }
        if (!all[n - 1].exact) {
            first.duration -= sliver;
        } else if (!all[n].exact) {
            second.start_time += sliver;
            second.duration -= sliver;
        }
    }
}
