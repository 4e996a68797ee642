// Packets to lists of numbers and back. A packet is {name, values, rows}; a row is an object.
// Text travels as code points, because Max never frees a symbol.

function packet(name, values, rows) {
    return {name: name, values: values || {}, rows: rows || []};
}

function atomsOf(message) {
    var layout = MESSAGES[message.name];
    var atoms = [PREFIX + message.name];
    function add(fields, values) {
        fields.forEach(function (field) { atoms.push(values[field]); });
    }
    add(layout.fields, message.values);
    message.rows.forEach(function (row) { add(layout.row, row); });
    return atoms;
}

// Null for anything but a well-formed message: the port is open to the whole network.
function packetOf(atoms) {
    var address = String(atoms[0]);
    var name = address.slice(PREFIX.length);
    var numbers = atoms.slice(1);
    if (address !== PREFIX + name || !MESSAGES.hasOwnProperty(name) || !numbers.every(isWhole)) {
        return null;
    }
    var layout = MESSAGES[name];
    var width = layout.row.length;
    var rest = numbers.length - layout.fields.length;
    function isInRange(number, n) {
        var count = layout.fields.length, range = layout.ranges[n < count ? n : count + (n - count) % width];
        // Numbers after the last field are a later version's.
        return !range || (number >= range[0] && number <= range[1]);
    }
    if (!layout.ranges || rest < 0 || (width && rest % width) || !numbers.every(isInRange)) {
        return null;
    }
    function take(fields, from) {
        var values = {};
        fields.forEach(function (field, n) { values[field] = numbers[from + n]; });
        return values;
    }
    var rows = [];
    for (var at = layout.fields.length; width && at < numbers.length; at += width) {
        rows.push(take(layout.row, at));
    }
    return packet(name, take(layout.fields, 0), rows);
}

function isWhole(value) {
    return typeof value === "number" && value % 1 === 0;
}

// One packet for each message, with long runs of rows spread over several.
function splitRows(packets) {
    var parts = [];
    packets.forEach(function (whole) {
        var layout = MESSAGES[whole.name];
        if (!layout.row.length) {
            parts.push(whole);
            return;
        }
        var most = Math.floor((MOST_ARGUMENTS - layout.fields.length) / layout.row.length);
        for (var first = 0; first < whole.rows.length; first += most) {
            parts.push(packet(whole.name, {}, whole.rows.slice(first, first + most)));
        }
    });
    return parts;
}

function textRows(text) {
    var characters = text.match(/[\uD800-\uDBFF][\uDC00-\uDFFF]|[\s\S]/g) || [];
    return characters.map(function (units) {
        var code = units.charCodeAt(0);
        if (units.length === 2) {
            code = 0x10000 + ((code - 0xD800) << 10) + units.charCodeAt(1) - 0xDC00;
        }
        return {character: code};
    });
}

function textOf(rows) {
    return rows.map(function (row) {
        var high = row.character - 0x10000;
        return high < 0 ?
            String.fromCharCode(row.character) :
            String.fromCharCode(0xD800 + (high >> 10), 0xDC00 + (high & 0x3FF));
    }).join("");
}
