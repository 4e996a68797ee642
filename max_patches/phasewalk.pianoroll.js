// The panel's piano roll. This is the script of a jsui, and knows nothing of Live.
// A picture arrives as `clear`, then `take` and its `marks` for each take, and then `show`.

inlets = 1;
outlets = 1;

setinletassist(0, "A picture of the takes");
setoutletassist(0, "choose, and the place of the take that was clicked");

include("phasewalk.codec.js");
include("phasewalk.marks.js");

mgraphics.init();
mgraphics.relative_coords = 0;
mgraphics.autofill = 0;

// Each has its name in Live's theme, and a value for where Max does not tell.
var PALETTE = {
    ground: ["live_lcd_bg", [0.1, 0.1, 0.1]],
    plain: ["live_lcd_title", [0.75, 0.75, 0.75]],
    changed: ["live_lcd_control_fg", [1, 0.68, 0.2]],
    chosen: ["live_lcd_control_fg_alt", [0.43, 0.84, 1]],
    kept: ["", [16, 8, 0].map(function (shift) { return (KEPT_COLOUR >> shift & 255) / 255; })]
};
// `max.getcolor` is documented from Max 8.6 on.
var FIRST_WITH_THEMES = 0x860;
// The colour and opacity of each kind of note.
var INKS = [["plain", 0.22], ["plain", 0.8], ["changed", 1]];
// In pixels.
var TITLE_HEIGHT = 11, PADDING = 2, TALLEST_NOTE = 9, LEAST_BAR = 8;
// The room in which a take is easy to read.
var GOOD_BAR = 24, GOOD_LANE = 40;

// `steps` is a take's width in the units of its marks. `lanes` has the number of rows of each part.
var picture = {steps: 1, lanes: [], takes: []};
var arriving = picture;
var chosenPlace = -1;
// Where each take was last painted.
var cells = [];

function clear(steps) {
    arriving = {steps: steps, lanes: arrayfromargs(arguments).slice(1), takes: []};
}

// Then the code points of its idea, or of its section's name.
function take(number, kept, bars) {
    var idea = textOf(arrayfromargs(arguments).slice(3).map(function (code) { return {character: code}; }));
    arriving.takes.push({number: number, kept: kept, bars: bars, idea: idea, marks: [[], [], []]});
}

// Then the row, start and length of each note.
function marks(lane, kind) {
    var list = arriving.takes[arriving.takes.length - 1].marks[kind];
    for (var n = 2; n < arguments.length; n += 3) {
        list.push({lane: lane, row: arguments[n], start: arguments[n + 1], length: arguments[n + 2]});
    }
}

function show() {
    picture = arriving;
    cells = [];
    mgraphics.redraw();
}

function chosen(place) {
    chosenPlace = place;
    mgraphics.redraw();
}

function onclick(x, y) {
    cells.forEach(function (cell, place) {
        if (x >= cell.left && x < cell.left + cell.width && y >= cell.top && y < cell.top + cell.height) {
            outlet(0, ["choose", place]);
        }
    });
}

function paint() {
    var width = mgraphics.size[0], height = mgraphics.size[1];
    useColour("ground", 1);
    fillBox(0, 0, width, height);
    mgraphics.select_font_face("Ableton Sans Medium");
    mgraphics.set_font_size(9);
    cells = cellsIn(width, height);
    cells.forEach(function (cell, place) { paintTake(picture.takes[place], cell, place === chosenPlace); });
    if (!cells.length) {
        useColour("plain", 0.6);
        mgraphics.move_to(8, height / 2 + 3);
        mgraphics.show_text("Takes appear here. Click one to play it.");
    }
}

// The grid in which the takes are easiest to read: long ones lie in rows, and bands in columns.
function cellsIn(width, height) {
    var count = picture.takes.length, columns = 1, best = 0;
    var bars = picture.takes.reduce(function (most, each) { return Math.max(most, each.bars); }, 4);
    for (var tried = 1; tried <= count; tried++) {
        var across = width / tried / (GOOD_BAR * Math.min(bars, 16));
        var down = height / Math.ceil(count / tried) / (GOOD_LANE * Math.max(picture.lanes.length, 1));
        if (Math.min(across, down) > best) {
            best = Math.min(across, down);
            columns = tried;
        }
    }
    var wide = Math.floor(width / columns), high = Math.floor(height / Math.ceil(count / columns));
    return picture.takes.map(function (_, place) {
        return {left: place % columns * wide, top: Math.floor(place / columns) * high, width: wide, height: high};
    });
}

function paintTake(each, cell, isChosen) {
    // A low cell has only the take's number, beside its notes.
    var hasTitle = cell.height >= 3 * TITLE_HEIGHT;
    var left = hasTitle ? PADDING : 14, top = hasTitle ? TITLE_HEIGHT + PADDING : PADDING;
    var area = {
        left: cell.left + left, top: cell.top + top,
        width: cell.width - left - PADDING, height: cell.height - top - PADDING
    };
    paintGrid(area, each.bars);
    each.marks.forEach(function (list, kind) { paintMarks(area, list, INKS[kind]); });
    var title = each.number + (hasTitle ? (each.kept ? " kept: " : " ") + each.idea : "");
    useColour(each.kept ? "kept" : isChosen ? "chosen" : "plain", 1);
    mgraphics.move_to(cell.left + PADDING + 1, cell.top + TITLE_HEIGHT - 1);
    mgraphics.show_text(fitted(title, cell.width - 3 * PADDING));
    useColour(isChosen ? "chosen" : "plain", isChosen ? 1 : 0.3);
    mgraphics.set_line_width(1);
    mgraphics.rectangle(cell.left + 0.5, cell.top + 0.5, cell.width - 1, cell.height - 1);
    mgraphics.stroke();
}

// Bar lines, or every fourth or sixteenth where they would crowd, and a line between parts.
function paintGrid(area, bars) {
    var every = 1, lanes = picture.lanes.length;
    while (area.width * every / bars < LEAST_BAR) {
        every *= 4;
    }
    useColour("plain", 0.1);
    for (var bar = every; bar < bars; bar += every) {
        fillBox(area.left + Math.round(area.width * bar / bars), area.top, 1, area.height);
    }
    for (var lane = 1; lane < lanes; lane++) {
        fillBox(area.left, area.top + Math.round(area.height * lane / lanes) - 1, area.width, 1);
    }
}

function paintMarks(area, list, ink) {
    var step = area.width / picture.steps, laneHeight = area.height / picture.lanes.length;
    useColour(ink[0], ink[1]);
    list.forEach(function (mark) {
        var rows = picture.lanes[mark.lane], room = Math.max(laneHeight - 2, 1);
        var rowHeight = Math.min(room / rows, TALLEST_NOTE), width = mark.length * step;
        var height = Math.max(rowHeight > 3 ? rowHeight - 1 : rowHeight, Math.min(1.5, room));
        var middle = area.top + laneHeight * mark.lane + room / 2 + ((rows - 1) / 2 - mark.row) * rowHeight;
        var left = area.left + mark.start * step;
        // The gap shows where a note is repeated.
        mgraphics.rectangle(left, middle - height / 2, Math.max(width - 0.6, 1), height);
    });
    mgraphics.fill();
}

function fitted(text, width) {
    var shown = text, length = text.length, measured;
    while (length > 1 && (measured = mgraphics.text_measure(shown)[0]) > width) {
        length = Math.min(length - 1, Math.floor(length * width / measured));
        shown = text.slice(0, length).replace(/[\uD800-\uDBFF ]$/, "") + "\u2026";
    }
    return shown;
}

function fillBox(left, top, width, height) {
    mgraphics.rectangle(left, top, width, height);
    mgraphics.fill();
}

// The theme is read at each painting, so the roll follows a change of theme.
function useColour(name, opacity) {
    var entry = PALETTE[name], hasTheme = entry[0] && parseInt(max.version, 16) >= FIRST_WITH_THEMES;
    var themed = hasTheme ? max.getcolor(entry[0]) : null;
    var colour = themed && themed.length >= 3 ? themed : entry[1];
    mgraphics.set_source_rgba(colour[0], colour[1], colour[2], opacity);
}
