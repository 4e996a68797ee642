"""The commands and their options, as the parser has them."""

from inspect import Parameter

from phasewalk.cli.commands import build_app
from tools.pages import table


def _commands(app, words=()):
    for name in app:
        if not name.startswith("-"):
            yield " ".join((*words, name)), app[name]
            yield from _commands(app[name], (*words, name))


def _arguments(command):
    return [argument for argument in command.assemble_argument_collection() if argument.show]


def _usage(name, command):
    words = [name]
    for argument in _arguments(command):
        kind, label = argument.field_info.kind, argument.names[0]
        if kind is Parameter.VAR_POSITIONAL:
            words.append(f"[{label}...]")
        elif kind is Parameter.POSITIONAL_ONLY:
            words.append(label + "..." * (label in ("PATH", "SPAN")))
        elif argument.required:
            words.append(f"{label} {label.lstrip('-').upper()}")
    return " ".join(words)


def commands():
    rows = [[f"`{_usage(*each)}`", each[1].help.strip()] for each in _commands(build_app())]
    return table(["Command", "Does"], rows)


def options():
    users = {}
    for name, command in _commands(build_app()):
        for argument in _arguments(command):
            default, label = argument.field_info.default, argument.names[0]
            if label.startswith("-"):
                given = default and not argument.required and not isinstance(default, list)
                meaning = argument.parameter.help + (f" Default: {default}." if given else "")
                users.setdefault((label, meaning), []).append(f"`{name}`")
    rows = [[f"`{label}`", ", ".join(names), meaning] for (label, meaning), names in users.items()]
    return table(["Option", "Of", "Meaning"], sorted(rows))
