"""The manual's lists of messages and fields, as the protocol declares them."""

from collections import Counter, defaultdict

from phasewalk.osc.protocol import BIG, MESSAGES, TEXT


def _names(fields):
    return " ".join(field.name for field in fields)


def _layout(message):
    words = [message.name, _names(message.fields)]
    if message.row:
        words.append("text" if message.row == TEXT else f"({_names(message.row)})")
    return " ".join(filter(None, words))


def messages(declared):
    """A list for each header."""
    items = defaultdict(str)
    for message in declared:
        items[message.header] += f"- `{_layout(message)}`: {message.help}\n"
    return "\n".join(f"After `{_names(header)}`:\n\n{text}" for header, text in items.items())


def _range(field):
    """Nothing for a count or a time, which only the protocol's largest number limits."""
    if field.high == BIG:
        return "" if field.low in (0, -BIG) else f" (from {field.low})"
    return f" ({field.low}{' to ' if field.low < 0 else '–'}{field.high})"  # noqa: RUF001


def fields():
    """Fields of one meaning share a line. A name with several meanings has its messages named."""
    users = defaultdict(list)
    for message in MESSAGES.values():
        for field in message.header + message.fields + message.row:
            users[field].append(f"`{message.name}`")
    meanings = Counter(field.name for field in users)
    labels = defaultdict(list)
    for field in sorted(users, key=lambda field: field.name):
        where = f" in {', '.join(users[field])}" if meanings[field.name] > 1 else ""
        labels[field.help].append(f"`{field.name}`{where}{_range(field)}")
    return "".join(f"- {', '.join(names)}: {meaning}.\n" for meaning, names in labels.items())
