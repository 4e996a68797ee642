// The piano roll's picture of some takes, as messages for phasewalk.pianoroll.js.
// A loop is {length, bar, notes}, and a note is {pitch, start, length, velocity}, in ticks from the loop's start.

var MOST_PARTS_DRAWN = 4;
// A take's width is cut into at most this many steps, and those of all the takes into four times as many.
var MOST_STEPS = 384;
// Unused pitches take at most this many rows, which leaves more height for the notes.
var WIDEST_GAP = 3;
var MARKS_AT_ONCE = 60, LONGEST_IDEA = 100;

// Null for a clip that is gone, or holds audio.
function loopOf(clip) {
    if (!exists(clip) || !numberOf(clip, "is_midi_clip")) {
        return null;
    }
    var shape = shapeOf(clip), start = ticksOf(shape.loop_start), length = ticksOf(shape.loop_end) - start;
    var notes = notesOf(clip).map(rowOf).filter(function (row) { return !row.mute; }).map(function (row) {
        return {pitch: row.pitch, start: row.start - start, length: row.duration, velocity: row.velocity};
    });
    return {
        length: Math.max(length, 1), bar: 4 * BEAT * shape.signature_numerator / shape.signature_denominator,
        notes: notes.filter(function (note) { return note.start >= 0 && note.start < length; })
    };
}

// The notes of `period` ticks after `from`, played round until `length`.
function lapsOf(notes, from, period, length) {
    var lap = notes.filter(function (note) { return note.start >= from && note.start < from + period; });
    var played = [];
    function play(note) {
        var start = offset + note.start - from;
        if (start < length) {
            played.push({pitch: note.pitch, start: start, length: note.length, velocity: note.velocity, kind: note.kind});
        }
    }
    for (var offset = 0; lap.length && offset < length && played.length < 2 * MOST_NOTES; offset += period) {
        lap.forEach(play);
    }
    return played;
}

// Gives each note its `kind`, and adds those of the source that are gone. `cut` is {period, skipped}, in beats.
function markChanges(loop, source, cut) {
    var period = source && (ticksOf(cut.period || 0) || source.length);
    var before = source ? lapsOf(source.notes, ticksOf(cut.skipped || 0), period, loop.length) : loop.notes;
    var lost = {};
    before.forEach(function (note) { lost[[note.pitch, note.start]] = note; });
    loop.notes.forEach(function (note) {
        var old = lost[[note.pitch, note.start]];
        var isSame = old && Math.abs(old.length - note.length) <= 1 && old.velocity === note.velocity;
        note.kind = isSame ? SAME : CHANGED;
        delete lost[[note.pitch, note.start]];
    });
    Object.keys(lost).forEach(function (key) {
        lost[key].kind = REMOVED;
        loop.notes.push(lost[key]);
    });
    return loop;
}

// Of a band, the parts that change most, in the Set's order. A card is {take, loops}, with its loops by track.
function lanesFor(cards, tracks) {
    var lanes = tracks.map(function (track, place) {
        var pitches = {}, changes = 0;
        cards.forEach(function (card) {
            var notes = card.loops[track] ? card.loops[track].notes : [];
            notes.forEach(function (note) {
                pitches[note.pitch] = true;
                changes += note.kind === SAME ? 0 : 1 / notes.length;
            });
        });
        return {track: track, place: place, pitches: Object.keys(pitches).map(Number), changes: changes};
    }).filter(function (lane) { return lane.pitches.length; });
    lanes.sort(function (a, b) { return b.changes - a.changes || a.place - b.place; });
    return lanes.slice(0, MOST_PARTS_DRAWN).sort(function (a, b) { return a.place - b.place; }).map(withRows);
}

// Each drum has one row.
function withRows(lane) {
    var pitches = lane.pitches.sort(function (a, b) { return a - b; }), row = 0;
    lane.isDrums = drumDevicesOn(lane.track).length > 0;
    lane.rowOf = {};
    pitches.forEach(function (pitch, n) {
        row += n ? Math.min(pitch - pitches[n - 1], lane.isDrums ? 1 : WIDEST_GAP) : 0;
        lane.rowOf[pitch] = row;
    });
    lane.rows = row + 1;
    return lane;
}

function stepsAcross(count) {
    return Math.min(MOST_STEPS, Math.floor(4 * MOST_STEPS / count));
}

function cardMessages(card, lanes, steps) {
    var longest = Object.keys(card.loops).reduce(function (leader, track) {
        return card.loops[track].length > leader.length ? card.loops[track] : leader;
    }, {length: 1, bar: 1});
    var words = card.take.method === "song" ? card.take.label : card.take.idea;
    var idea = textRows(words).slice(0, LONGEST_IDEA).map(function (row) { return row.character; });
    var messages = [["take", card.take.number, card.take.kept ? 1 : 0, longest.length / longest.bar].concat(idea)];
    lanes.forEach(function (lane, n) {
        var loop = card.loops[lane.track], notes = loop ? lapsOf(loop.notes, 0, loop.length, longest.length) : [];
        [REMOVED, SAME, CHANGED].forEach(function (kind) {
            var numbers = marksOf(notes.filter(function (note) { return note.kind === kind; }), lane, steps, longest.length);
            while (numbers.length) {
                messages.push(["marks", n, kind].concat(numbers.splice(0, 3 * MARKS_AT_ONCE)));
            }
        });
    });
    return messages;
}

// The row, start and length of each mark. Notes that are too close to tell apart make one mark.
function marksOf(notes, lane, steps, length) {
    var numbers = [], last = {};
    notes.sort(function (a, b) { return a.start - b.start; }).forEach(function (note) {
        var row = lane.rowOf[note.pitch], at = last[row];
        var held = lane.isDrums ? Math.min(note.length, BEAT / 4) : note.length;
        var start = Math.min(Math.round(steps * note.start / length), steps - 1);
        var end = Math.min(Math.max(Math.round(steps * (note.start + held) / length), start + 1), steps);
        if (at !== undefined && end - start === 1 && start <= numbers[at + 1] + numbers[at + 2]) {
            numbers[at + 2] = Math.max(numbers[at + 2], end - numbers[at + 1]);
        } else {
            last[row] = numbers.push(row, start, end - start) - 3;
        }
    });
    return numbers;
}
