// What a jsui has besides: the part of mgraphics that is simulated, which records what it paints.

(function (global) {
    var path = [], point = null, colour = null, fontSize = 0, isReady = false;
    var shapes = null;

    function record(kind, place, text) {
        if (!shapes || !isReady || global.mgraphics.relative_coords || !place.concat(colour).every(isFinite)) {
            throw new Error("Max would not paint " + [kind, place, colour]);
        }
        shapes.push([kind, place, colour, text || ""]);
    }
    function finishPath(kind) {
        path.splice(0).forEach(function (box) { record(kind, box); });
    }
    function measure(text) {
        return [0.52 * fontSize * text.length, fontSize];
    }
    global.mgraphics = {
        size: dukpy.size,
        relative_coords: 1,
        autofill: 1,
        init: function () { isReady = true; },
        redraw: function () { global.__is_stale = true; },
        set_source_rgba: function (red, green, blue, alpha) { colour = [red, green, blue, alpha]; },
        set_line_width: function () {},
        rectangle: function (x, y, width, height) { path.push([x, y, width, height]); },
        fill: function () { finishPath("fill"); },
        stroke: function () { finishPath("stroke"); },
        select_font_face: function () {},
        set_font_size: function (size) { fontSize = size; },
        move_to: function (x, y) { point = [x, y]; },
        text_measure: measure,
        show_text: function (text) { record("text", [point[0], point[1] - fontSize].concat(measure(text)), text); }
    };

    var theme = dukpy.theme, painted = null;
    if (theme) {
        global.max = {version: "907", getcolor: function (name) { return theme[name]; }};
    }

    // As in Max, the picture stays until the script asks for another.
    global.__is_stale = true;
    global.__painted = function () {
        if (global.__is_stale) {
            global.__is_stale = false;
            painted = shapes = [];
            global.paint();
            shapes = null;
        }
        return painted;
    };
}(this));
