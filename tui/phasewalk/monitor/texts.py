"""The monitor's status line and recipe tab, as text."""

from phasewalk.errors import counted, one_line
from phasewalk.monitor.bench import Bench
from phasewalk.monitor.tuning import editable
from phasewalk.monitor.watcher import Health
from phasewalk.osc.protocol import DEFAULT_PORT
from phasewalk.parameters import ADD, shown
from phasewalk.variation.adding import is_adding
from phasewalk.variation.recipe import decode_recipe


def command_for(name: str, port: int) -> str:
    return f"phasewalk {name}" + ("" if port == DEFAULT_PORT else f" --port {port}")


def status_line(health: Health, port: int) -> str:
    return one_line(" │ ".join(["Phasewalk", *_facts(health, port)]))


def _facts(health: Health, port: int) -> list[str]:
    if not health.connected:
        return [f"No daemon on port {port}. Run: {command_for('serve', port)}"]
    if not health.same_version:
        return [f"The daemon is another version. Run: {command_for('stop', port)}"]
    facts = [f"Daemon on {port}" + ("" if health.workers else ", warming up")]
    if health.open_jobs:
        facts.append(f"{counted(health.open_jobs, 'job')} open")
    if health.tuned:
        facts.append(f"{health.tuned} tuned")
    devices = ", ".join(name for _, name in health.devices)
    return [*facts, f"In Live: {devices}" if devices else "No device connected"]


def recipe_lines(text: str, bench: Bench) -> str:
    recipe = decode_recipe(text)
    used = editable(recipe.settings, is_adding=is_adding(bench.job))
    used[:0] = [ADD] if len(recipe.given) < len(recipe.sources) else []
    lines = [f"Take {recipe.take}, by Phasewalk {recipe.version}"]
    lines += [f"Comp: {recipe.idea}"] if recipe.comp else []
    settings = bench.printed(recipe.settings)
    lines += [f"{p.name}={shown(settings[p.name])}" for p in used if p.name in settings]
    return "\n".join([*lines, *(f"source {digest}" for digest in recipe.sources + recipe.partners)])
