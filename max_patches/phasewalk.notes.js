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

function requestFor(source, partners, settings) {
    var lines = Object.keys(settings).map(function (key) { return key + "=" + settings[key]; });
    var packets = [
        packet("vary", {version: VERSION}),
        packet("settings", {}, textRows(lines.join("\n")))
    ];
    [source].concat(partners).forEach(function (clip, n) {
        packets.push(
            packet("clip", {
                use: n ? FIRST_PARTNER + n - 1 : VARIED,
                start: ticksOf(clip.start),
                end: ticksOf(clip.end),
                percussion: clip.percussion ? 1 : 0,
                loops: clip.loops,
                scale: clip.scale
            }),
            packet("name", {}, textRows(clip.label)),
            packet("metres", {}, [
                {numerator: clip.numerator, denominator: clip.denominator, start: 0}
            ]),
            packet("notes", {}, clip.notes.map(rowOf))
        );
    });
    return packets;
}

function resultFrom(reply) {
    var result = {seed: reply[0].values.seed, role: "", remarks: "", takes: []};
    reply.forEach(function (part) {
        var take = result.takes[result.takes.length - 1];
        if (part.name === "remarks") {
            result.remarks += textOf(part.rows).replace(/\n/g, " ");
        } else if (part.name === "take") {
            result.takes.push({change: part.values.change / 1000, method: "", rows: []});
        } else if (part.name === "method") {
            take.method += textOf(part.rows);
        } else if (part.name === "part") {
            result.role = ROLES[part.values.role];
        } else if (part.name === "played") {
            part.rows.forEach(function (row) { take.rows.push(row); });
        }
    });
    return result;
}

// A take as Live's notes: {kept, added}. What a row left alone is copied exactly from its parent.
function realise(take, parents) {
    var kept = [], added = [];
    take.rows.forEach(function (row) {
        var model = row.origin < 0 ? null : parents[row.parent].notes[row.origin];
        var note = noteOf(row, model);
        (row.changed ? added : kept).push(note);
    });
    partTouchingNotes(kept, added);
    return {kept: kept, added: added};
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

// Notes that touch in ticks can overlap by a sliver in beats, and Live would cut or drop one.
function partTouchingNotes(kept, added) {
    var all = kept.map(function (note) { return {note: note, changed: false}; })
        .concat(added.map(function (note) { return {note: note, changed: true}; }));
    all.sort(function (a, b) {
        return a.note.pitch - b.note.pitch || a.note.start_time - b.note.start_time;
    });
    for (var n = 1; n < all.length; n++) {
        var first = all[n - 1].note, second = all[n].note;
        var sliver = first.start_time + first.duration - second.start_time;
        if (first.pitch !== second.pitch || sliver <= 1e-9) {
            continue;
        }
        if (all[n - 1].changed) {
            first.duration -= sliver;
        } else if (all[n].changed) {
            second.start_time += sliver;
            second.duration -= sliver;
        }
    }
}
