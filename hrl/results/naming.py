"""Finds the settings in which jobs differ, and names each job by them."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from typing import Any

import attrs

from hrl.results.job import Job

MOST_PANELS = 24
MOST_LINES = 32
"""As many as a figure's colours and dashes tell apart."""


def named(jobs: list[Job]) -> list[Job]:
    flat = [flatten(job.config) for job in jobs]
    keys = _varied(flat, [job.agent for job in jobs])
    shows_agent = not keys or len({job.agent for job in jobs}) > 1
    settings = [{key: config.get(key) for key in keys} for config in flat]
    names = [
        label(job.agent if shows_agent else "", s) for job, s in zip(jobs, settings, strict=True)
    ]
    repeats = Counter(names)
    names = [n if repeats[n] == 1 else f"{n} #{i + 1}" for i, n in enumerate(names)]
    return [
        attrs.evolve(j, settings=s, name=n) for j, s, n in zip(jobs, settings, names, strict=True)
    ]


def label(agent: str, settings: dict[str, Any]) -> str:
    shown = [f"{key}={value}" for key, value in settings.items() if value is not None]
    return " ".join(filter(None, [agent, *shown])) or " ".join(f"{key}=null" for key in settings)


def flatten(config: dict[str, Any]) -> dict[str, Any]:
    """Dotted keys, as on the command line. A group's own key holds the name of its choice."""
    flat = {group: name for group, name in config.get("choices", {}).items() if group != "agent"}
    pending = [(key, value) for key, value in config.items() if key not in ("choices", "name")]
    for key, value in pending:
        if isinstance(value, dict):
            pending += [(f"{key}.{inner}", item) for inner, item in value.items()]
        else:
            flat[key] = (
                json.dumps(value, separators=(",", ":")) if isinstance(value, list) else value
            )
    return flat


def _varied(configs: list[dict[str, Any]], agents: list[str]) -> list[str]:
    """A key inside a group counts only if it differs under one and the same choice of it."""
    varied = []
    for key in dict.fromkeys(key for config in configs for key in config):
        group, inside, _ = key.partition(".")
        seen = defaultdict(set)
        for config, agent in zip(configs, agents, strict=True):
            choice = None if not inside else agent if group == "agent" else config.get(group)
            seen[choice].add(config.get(key))
        if any(len(values) > 1 for values in seen.values()):
            varied.append(key)
    return sorted(varied, key=lambda key: (not is_about_world(key), not key.startswith("options")))


def is_about_world(key: str) -> bool:
    return key.partition(".")[0] == "env"


def file_name(text: str) -> str:
    """A name that is safe in any file system, and differs if the text does."""
    safe = re.sub(r"[^A-Za-z0-9_=+.-]+", "_", text).strip("._-")[:80]
    same = safe == text.replace(" ", "_") and safe.islower()
    return safe if same else f"{safe}-{hashlib.sha256(text.encode()).hexdigest()[:6]}".lstrip("-")


def world_label(job: Job) -> str:
    return label("", {k: v for k, v in job.settings.items() if is_about_world(k)})


def line_label(job: Job, with_agent: bool) -> str:
    settings = {k: v for k, v in job.settings.items() if not is_about_world(k)}
    return label(job.agent if with_agent or not settings else "", settings)


def by_world(jobs: list[Job]) -> dict[str, list[Job]]:
    worlds = defaultdict(list)
    for job in jobs:
        worlds[world_label(job)].append(job)
    return worlds


def fits(jobs: list[Job]) -> bool:
    """Whether one figure can hold them."""
    worlds = by_world(jobs)
    return len(worlds) <= MOST_PANELS and max(map(len, worlds.values())) <= MOST_LINES
