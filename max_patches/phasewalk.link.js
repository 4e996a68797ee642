// The connection to the daemon, and one request at a time over it.

var SEARCH_MS = 500, HEARTBEAT_MS = 2000, POLL_MS = 200;
// Polls in a row that may go unanswered: if no daemon was there, and if one was and may have stalled.
var PATIENCE = 12, LONG_PATIENCE = 300;
// After this many polls a request is slow, and a press of Vary is no double click.
var SLOW = 5;
var LONGEST_NAME = 60;

// Neither the token nor the reply port is saved, so a duplicated track gets its own.
var link = {
    token: 0, port: 0, daemonPort: DEFAULT_PORT, connected: null, unanswered: 0, jobs: 0, devices: 0
};
var exchange = null;
// Offers that have been collected. The daemon repeats one until it hears so.
var collected = {};
var helloTimer = new Timer(sayHello);
var pollTimer = new Timer(function () {
    exchange.waited += 1;
    guarded(pollDaemon);
});

function connect() {
    link.token = 1 + Math.floor(Math.random() * BIG);
    outlet(TO_SENDER, ["port", link.daemonPort]);
    listenOn(randomPort());
    sayHello();
}

function setDaemonPort(number) {
    link.daemonPort = number;
    if (link.token) {
        link.connected = null;
        link.unanswered = 0;
        outlet(TO_SENDER, ["port", number]);
        sayHello();
    }
}

function randomPort() {
    return 20001 + Math.floor(Math.random() * 9999);
}

function listenOn(port) {
    link.port = port;
    outlet(TO_RECEIVER, ["port", port]);
}

function transmit(message) {
    message.values.token = link.token;
    message.values.port = link.port;
    outlet(TO_SENDER, atomsOf(message));
}

function sayHello() {
    if (link.unanswered >= 2 && !exchange) {
        showConnection(false, noDaemon());
        // udpreceive does not tell us if its port is taken, so silence may mean that too.
        listenOn(randomPort());
        link.unanswered = 0;
    }
    link.unanswered += 1;
    helloTimer.start(link.connected ? HEARTBEAT_MS : SEARCH_MS);
    var name = textRows(nameOf(ownTrack())).slice(0, LONGEST_NAME);
    transmit(packet("hello", {version: VERSION, device: 1}, name));
    reportPlaying(true);
}

function noDaemon() {
    return "No daemon on port " + link.daemonPort + ". Run phasewalk doctor in a terminal.";
}

function showConnection(connected, text) {
    if (link.connected !== connected) {
        link.connected = connected;
        outlet(TO_PANEL, ["link", "set", connected ? 1 : 0]);
        if (!busy) {
            say(text);
        }
    }
}

// Everything from the network comes through here, so it can never pick a function to call.
function osc() {
    var message = packetOf(arrayfromargs(arguments));
    if (!message || message.values.token !== link.token) {
        return;
    }
    link.unanswered = 0;
    if (message.name === "welcome") {
        welcomed(message.values);
    } else if (message.name === "offer") {
        collect(message.values.job);
    } else if (exchange && message.values.job === exchange.job) {
        exchange.silent = 0;
        exchange.patience = LONG_PATIENCE;
        showConnection(true, "");
        guarded(function () { advance(message); });
    }
}

function welcomed(daemon) {
    if (daemon.version === VERSION) {
        showConnection(true, evolution ? "Evolving." : "Select a MIDI clip and press Vary.");
        showTuning(daemon.tuned);
        link.devices = daemon.devices;
    } else if (!busy) {
        showConnection(false, "");
        say(
            "The device and the daemon are from different versions. " +
            "Run phasewalk install, restart the daemon and load the device again."
        );
    }
}

// The monitor has sent a take. While the device is busy, the offer just comes again.
function collect(job) {
    if (collected[job]) {
        transmit(packet("done", {job: job}));
    } else if (!busy) {
        guarded(function () {
            begin("Receiving a take...");
            startExchange(job, [], function (reply) {
                collected[job] = true;
                receive(resultFrom(reply, []), job);
            });
        });
    }
}

// Send a request, and call back with the parts of the reply once they are all in.
// `onSilence`, if given, is called in place of waiting for a daemon that does not answer.
function ask(packets, onReply, onSilence) {
    var parts = splitRows(packets);
    link.jobs += 1;
    parts.forEach(function (part, n) {
        part.values.job = link.jobs;
        part.values.part = n;
        part.values.parts = parts.length;
    });
    startExchange(link.jobs, parts, onReply);
    exchange.onSilence = onSilence;
    return link.jobs;
}

function startExchange(job, parts, onReply) {
    exchange = {
        job: job, request: parts, onReply: onReply,
        reply: [], total: WINDOW, wanted: [], round: 0, silent: 0, waited: 0,
        patience: link.connected ? LONG_PATIENCE : PATIENCE
    };
    parts.slice(0, WINDOW).forEach(transmit);
    pollDaemon();
}

function isSlow() {
    return exchange !== null && exchange.waited >= SLOW;
}

// `message` is done or cancel.
function endExchange(message) {
    transmit(packet(message, {job: exchange.job}));
    exchange = null;
    pollTimer.cancel();
}

function cancelRequest() {
    if (exchange) {
        endExchange("cancel");
    }
}

function pollDaemon() {
    // A stalled daemon answers every poll once it wakes, which must not flood udpreceive.
    var most = exchange.silent < 3 ? WINDOW : 1;
    exchange.wanted = [];
    for (var n = 0; n < exchange.total && exchange.wanted.length < most; n++) {
        if (!exchange.reply[n]) {
            exchange.wanted.push({part: n});
        }
    }
    if (!exchange.wanted.length) {
        var finished = exchange;
        endExchange("done");
        finished.onReply(finished.reply);
        return;
    }
    if (exchange.silent === PATIENCE && exchange.onSilence) {
        exchange.onSilence();
        cancelRequest();
        return;
    }
    if (exchange.silent === PATIENCE) {
        showConnection(false, "");
        say("Waiting for the daemon... Press Vary to stop.");
    }
    if (exchange.silent === exchange.patience) {
        throw new Refusal(exchange.patience === PATIENCE ? noDaemon() :
            "The daemon has stopped answering. Run phasewalk doctor in a terminal.");
    }
    exchange.silent += 1;
    exchange.round += 1;
    pollTimer.start(POLL_MS);
    transmit(packet("poll", {job: exchange.job, round: exchange.round}, exchange.wanted));
}

function advance(message) {
    if (message.name === "failed") {
        throw new Refusal(textOf(message.rows));
    }
    if (message.name === "working" && message.values.progress) {
        showProgress(message.values.progress / 1000);
    } else if (message.name === "missing" && message.values.round === exchange.round) {
        if (!exchange.request.length) {
            throw new Refusal("The daemon restarted. Send the take again.");
        }
        // The daemon may have restarted, and its next reply need not match the last.
        exchange.reply = [];
        exchange.total = WINDOW;
        message.rows.forEach(function (row) {
            if (exchange.request[row.part]) {
                transmit(exchange.request[row.part]);
            }
        });
        pollDaemon();
    } else if (message.values.part < message.values.parts) {
        exchange.reply[message.values.part] = message;
        exchange.total = message.values.parts;
        var windowIsIn = exchange.wanted.every(function (row) {
            return row.part >= exchange.total || exchange.reply[row.part];
        });
        if (windowIsIn) {
            pollDaemon();
        }
    }
}
