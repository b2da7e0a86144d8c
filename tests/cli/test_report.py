import csv
from pathlib import Path

import hrl
from hrl.cli.report import main


def read(name):
    return Path("study/report", name).read_text("utf-8")


def test_a_report_finds_what_varies(command):
    command("-m options=primitives,both agent.alpha=0.01,0.1,1 seeds=6 episodes=30 out=study")
    command("study --baseline primitives", program=main)
    made = {p.name for p in Path("study/report").iterdir()}
    assert {
        "curves.pdf",
        "curves.png",
        "sensitivity-agent.alpha.pdf",
        "best.tex",
        "comparisons.csv",
    } <= made
    assert (
        read("index.html").count("data:image/png") == 2
        and "http" not in read("index.html").replace("base64", "").split("<img")[0]
    )
    assert "agent.alpha over 0.01, 0.1, 1" in read("methods.md") and "sutton1999" in read(
        "references.bib"
    )
    (row,) = csv.DictReader(read("comparisons.csv").splitlines())
    assert row["seeds"] == "3" and float(row["difference"]) < 0 and "primitives" in row["b"]


def test_names_stay_text(command, rooms):
    names = ["a_b & 50%", "$x", "<b>", "=1+1"]
    hrl.run(rooms, {name: hrl.QLearning() for name in names}, episodes=3, seeds=2).save("study")
    command("study", program=main)
    assert all(
        text in read("summary.tex")
        for text in [r"a\_b \& 50\%", r"\$x", r"\textless{}b\textgreater{}"]
    )
    assert all(text in read("summary.md") for text in [r"a\_b \& 50%", r"\$x", r"\<b\>"])
    assert [row[0] for row in csv.reader(read("summary.csv").splitlines())][1:] == [
        *names[:3],
        "'=1+1",
    ]
    assert "<b>" not in read("index.html") and "&lt;b&gt;" in read("index.html")


def test_a_report_says_what_is_out_of_date_or_missing(command):
    Path("map.txt").write_text("S..G")
    command("-m env=map env.path=map.txt agent.alpha=1,2 seeds=1 episodes=2 out=study", status=1)
    Path("map.txt").write_text("S...G")
    output = command("study", program=main)
    assert "another version of: map.txt" in output and "1 failed" in output
    assert "no finished job" in command("nowhere", status=2, program=main)
