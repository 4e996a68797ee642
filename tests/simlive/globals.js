// What Max gives a script in its `js` object, and nothing more.

var inlets = 1, outlets = 1;

(function (global) {
    var host = call_python;
    var tasks = [];

    global.outlet = function (index) {
        var atoms = Array.prototype.slice.call(arguments, 1);
        host("outlet", index, atoms.length === 1 && Array.isArray(atoms[0]) ? atoms[0] : atoms);
    };
    global.outlet.apply = function () { host("console", "outlet.apply crashes Live"); };
    global.post = global.error = function () {
        host("console", Array.prototype.join.call(arguments, " "));
    };
    global.setinletassist = global.setoutletassist = function () {};
    global.arrayfromargs = function (list) { return Array.prototype.slice.call(list); };

    Math.random = function () { return host("random"); };

    global.max = {version: "821", os: "macintosh"};

    global.Task = function (action, self) {
        var number = tasks.push(function () { action.call(self); }) - 1;
        this.schedule = function (delay) { host("schedule", number, delay || 0); };
        this.cancel = function () { host("schedule", number, null); };
    };
    global.__run_task = function (number) { tasks[number](); };

    global.patcher = {
        newdefault: function (left, top) {
            return {number: host("create", arrayfromargs(arguments).slice(2).join(" "))};
        },
        remove: function (box) { host("remove", box.number); }
    };

    var callbacks = [];
    global.__notify = function (number, atoms) { callbacks[number](atoms); };

    global.LiveAPI = function (callback, path) {
        var self = this;
        if (typeof callback !== "function") {
            host("console", "LiveAPI needs a callback first");
        }
        host("api", "construct", 0);
        var id = host("api", "find", path).id;
        Object.defineProperty(self, "id", {
            get: function () { return id; },
            // Only a bare id is taken, and a bad one leaves the object where it was.
            set: function (wanted) {
                var found = /^\d+$/.test(wanted) ? host("api", "find", "id " + wanted).id : 0;
                id = Number(found) ? found : id;
            }
        });
        Object.defineProperty(self, "property", {
            set: function (name) { host("observe", id, name, callbacks.push(callback) - 1); }
        });
        ["get", "getcount", "set", "call"].forEach(function (verb) {
            self[verb] = function () {
                return host.apply(null, ["api", verb, id].concat(arrayfromargs(arguments)));
            };
        });
        function described(name, read, write) {
            Object.defineProperty(self, name, {
                get: function () { return read(host("api", "describe", id)); },
                set: write
            });
        }
        described("unquotedpath", function (about) { return about.path; });
        described("path", function (about) { return '"' + about.path + '"'; }, function (wanted) {
            id = host("api", "find", wanted).id;
        });
        described("type", function (about) { return about.type; });
        described("info", function (about) { return about.info; });
    };

    // The engine here is newer than Max's, so what came after ES5 is taken away.
    function remove(owner, names) {
        names.split(" ").forEach(function (name) { delete owner[name]; });
    }
    remove(Array.prototype, "includes find findIndex findLast fill flat flatMap at keys values entries");
    remove(Array, "from of");
    remove(String.prototype, "includes startsWith endsWith repeat padStart padEnd codePointAt replaceAll at");
    remove(String, "fromCodePoint");
    remove(Object, "assign values entries fromEntries is hasOwn");
    remove(Number, "isInteger isFinite isNaN EPSILON");
    remove(Math, "trunc sign log2 log10 hypot");
    "console require process Map Set Promise Symbol".split(" ").forEach(function (name) {
        global[name] = undefined;
    });
}(this));
