"""Ways to damage bytes, text and JSON. Each takes its chances from `luck`."""

import json
import re

ODD_BYTES = b"\0\1\2\x2f\x40\x51\x58\x59\x7f\x80\x90\x99\xb0\xe0\xf0\xf7\xff"
ODD_TEXT = ["", "0", "-1", "3", "7", "1e-9", "0.001", "128", "1e5", "-1e5", "1e99", "nan", "x", "é"]
ODD_JSON = [None, True, -1, 0, 2, 10**30, 0.5, "", "x", "\ud800", [], [-1], [0, 0], [[]], {}]
ODD_NUMBERS = [-2, -1, 0.5, 1e308, -1e308]
#: What people type and paste.
ODD_SIGNS = [*ODD_TEXT, *":,-()|/%=. \t\n\0²٣\u2013\xa0", "9" * 5000, "auto", "none"]


def damaged(data, luck):
    data = bytearray(data)
    for _ in range(luck.choice([1, 1, 2, 4, 8])):
        # Headers and meta events come first, and have more to go wrong than notes do.
        at = luck.randrange(min(len(data), luck.choice([24, 100, len(data)])) or 1)
        other = luck.randrange(len(data) or 1)
        patch = luck.choice(
            [luck.randbytes(1), bytes([luck.choice(ODD_BYTES)]), data[other : other + 8], b""]
        )
        data[at : at + luck.choice([0, len(patch), len(patch), 3])] = patch
    return bytes(data)


def odd_text(text, pattern, words, luck):
    """Some of what the pattern finds becomes one of these words, or another of its finds."""
    for _ in range(luck.choice([1, 2, 4])):
        found = list(re.finditer(pattern, text)) or [re.match("", text)]
        start, end = luck.choice(found).span()
        text = text[:start] + luck.choice([*words, luck.choice(found)[0]]) + text[end:]
    return text


def odd_words(text, words, luck):
    return odd_text(text, r"\w+|\W", ODD_SIGNS + 2 * words, luck)


def odd_json(text, luck):
    if luck.random() < 0.3:
        return damaged(text.encode("utf-8"), luck)
    whole = json.loads(text)
    part = luck.choice(list(tables_in(whole)))
    name = luck.choice(sorted(part))
    if luck.random() < 0.15:
        part[odd_words(name, [], luck)] = part.pop(name)
    else:
        part[name] = luck.choice(ODD_JSON + ODD_TEXT + 2 * ODD_NUMBERS)
    return json.dumps(whole).encode("utf-8")


def tables_in(value):
    if isinstance(value, dict) and value:
        yield value
        for each in value.values():
            yield from tables_in(each)
