"""Runs every example in the manual, page by page, and checks that it lists what there is."""

import re
import sys
from pathlib import Path

import pytest
from matplotlib import pyplot

import hrl

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_run_and_the_links_lead_somewhere(page, command):
    from hrl.cli import report

    text, names = page.read_text("utf-8"), {"__name__": "__main__"}
    sys.path.append(str(Path.cwd()))
    for language, file, code in BLOCK.findall(text):
        if file:
            Path(file).parent.mkdir(parents=True, exist_ok=True)
            Path(file).write_text(code, "utf-8")
        elif language == "python":
            exec(compile(code, str(page), "exec"), names)
        for program, line in re.findall(r"^(hrl|hrl-report) ([^#\n]+)", code, re.MULTILINE):
            # Commands are cut down to a few steps, which are not worth compiling.
            with hrl.uncompiled():
                if program == "hrl":
                    command(re.sub(r"\bepisodes=\d+", "", line) + " steps=20 seeds=2")
                else:
                    command(line, program=report.main)
    pyplot.close("all")
    links = [link for link in re.findall(r"\]\(([^)#]+)", text) if "://" not in link]
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_reference_names_all_that_is_public():
    listed = set(re.findall(r"`(\w+)`", (ROOT / "docs/reference.md").read_text("utf-8")))
    configs = {path.stem for path in ROOT.glob("conf/*/*.yaml")}
    assert {*hrl.__all__, *hrl.envs.__all__, *hrl.draw.__all__, *configs} <= listed
