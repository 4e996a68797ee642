"""Adds the floating copy of the panel to the device's patcher.

Live shows a panel only while its track is selected. The copy's controls are hidden parameters that
follow the panel's and drive them, so only the panel's values are stored and mapped.
"""

import copy
from itertools import pairwise
from typing import Any

Json = dict[str, Any]

HIDDEN = 2
BUTTON_MODE = 0
HEIGHT = 169
FLOAT = "window flags float, window flags nogrow, window flags nozoom, window exec"
#: The buttons that open the window and widen the panel, which need no copy.
PANEL_ONLY = ("Window", "More")
MARGIN = 8


def add_window(panel: Json) -> None:
    boxes = [entry["box"] for entry in panel["boxes"]]
    cords = [
        (line["patchline"]["source"], line["patchline"]["destination"]) for line in panel["lines"]
    ]
    shown = [
        box for box in boxes if box.get("presentation") and box.get("varname") not in PANEL_ONLY
    ]
    ids = [box["id"] for box in shown if "varname" in box]
    width = max(sum(box["presentation_rect"][::2]) for box in shown) + MARGIN
    window = _empty_window(panel, width)

    def targets(name: str) -> list[str]:
        return [end[0] for start, end in cords if start[0] == name]

    # Each message between the two starts with the id of the box that it is for.
    holder = _add(panel, "p Window", patcher=window)
    inlet = _add(window, "", 0, maxclass="inlet", index=1)
    outlet = _add(window, "", 1, 0, maxclass="outlet", index=1)
    gate = _add(panel, "gate", 2)
    to_copies, to_panel = (
        _add(patcher, f"route {' '.join(ids)}", len(ids) + 1, len(ids) + 1)
        for patcher in (window, panel)
    )
    _connect(window, inlet, to_copies)
    _connect(panel, _find(boxes, "pcontrol"), holder)
    # The gate stays shut during loading, when a copy must not overwrite a stored value.
    _connect(panel, _find(boxes, "live.thisdevice"), _add(panel, "1", 2, maxclass="message"), gate)
    _connect(panel, holder, gate, inlet=1)
    _connect(panel, gate, to_panel)
    flags = _add(window, FLOAT, 2, maxclass="message")
    this_patcher = _add(window, "thispatcher", 1, 2)
    _connect(window, _add(window, "loadbang"), flags, this_patcher)
    # pcontrol is reported not to open a window in Live, so the window also opens itself.
    _connect(panel, _find(boxes, "Window"), _add(panel, "front", 2, maxclass="message"), holder)
    _connect(window, to_copies, this_patcher, outlet=len(ids))

    for box in shown:
        name, twin = box["id"], _copy_of(box)
        window["boxes"].append({"box": twin})
        if name not in ids:
            continue
        _connect(window, to_copies, name, outlet=ids.index(name))
        for source, source_outlet in (start for start, end in cords if end[0] == name):
            _connect(panel, source, _add(panel, f"prepend {name}"), holder, outlet=source_outlet)
        if not box["numoutlets"]:
            continue
        _connect(window, name, _add(window, f"prepend {name}"), outlet)
        if not box["parameter_enable"]:
            for target in targets(name):
                _connect(panel, to_panel, target, outlet=ids.index(name))
            continue
        declared = twin["saved_attribute_attributes"]["valueof"]
        names = [declared["parameter_longname"], declared["parameter_shortname"], 0]
        panel["parameters"][f"{holder}::{name}"] = names
        if box.get("mode") == BUTTON_MODE:
            for target in targets(name):
                message = next(other for other in boxes if other["id"] == target)
                # The 1 tells the script that neither Undo nor automation sent this.
                own = _add(panel, f"{message['text']} 1", 2, maxclass="message")
                _connect(panel, to_panel, own, outlet=ids.index(name))
                for receiver in targets(target):
                    _connect(panel, own, receiver)
        else:
            _connect(panel, to_panel, name, outlet=ids.index(name))
            _connect(panel, name, _add(panel, f"prepend {name} set"), holder)


def _empty_window(panel: Json, width: float) -> Json:
    shared = ("fileversion", "appversion", "classnamespace", "default_fontsize", "default_fontname")
    return {key: panel[key] for key in shared} | {
        "title": "Phasewalk",
        "rect": [200.0, 200.0, width, float(HEIGHT)],
        "openinpresentation": 1,
        **dict.fromkeys(
            ("toolbarvisible", "statusbarvisible", "enablehscroll", "enablevscroll"), 0
        ),
        "saved_attribute_attributes": {
            "locked_bgcolor": {"expression": "themecolor.live_surface_bg"}
        },
        "boxes": [],
        "lines": [],
    }


def _copy_of(box: Json) -> Json:
    twin = copy.deepcopy(box)
    if twin.get("parameter_enable"):
        declared = twin["saved_attribute_attributes"]["valueof"]
        declared["parameter_longname"] += " (Window)"
        declared["parameter_invisible"] = HIDDEN
        declared["parameter_initial_enable"] = 0
    return twin


def _find(boxes: list[Json], text: str) -> str:
    return next(str(box["id"]) for box in boxes if box.get("text") == text)


def _add(patcher: Json, text: str, inlets: int = 1, outlets: int = 1, /, **more: Any) -> str:
    """Add a box, in rows below the patcher's own, and return its id."""
    number = len(patcher["boxes"])
    box = {
        "id": f"window-{number}",
        "maxclass": "newobj",
        "numinlets": inlets,
        "numoutlets": outlets,
        "outlettype": [""] * outlets,
        "patching_rect": [20.0 + 150 * (number % 10), 940.0 + 30 * (number // 10), 140.0, 22.0],
    }
    patcher["boxes"].append({"box": box | ({"text": text} if text else {}) | more})
    return f"window-{number}"


def _connect(patcher: Json, *chain: str, outlet: int = 0, inlet: int = 0) -> None:
    """Join the boxes in turn, from this outlet of the first to this inlet of the last."""
    for n, (source, target) in enumerate(pairwise(chain)):
        start, end = outlet if n == 0 else 0, inlet if n == len(chain) - 2 else 0
        cord = {"source": [source, start], "destination": [target, end]}
        patcher["lines"].append({"patchline": cord})
