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


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def test_a_report_replaces_and_removes_only_what_hrl_wrote(command):
    command("-m agent.alpha=0.1,1 seeds=2 episodes=2 out=swept")
    command("seeds=2 episodes=2 out=plain")
    Path("paper").mkdir()
    names = ["summary.docx", "best.pt", "curves_v2.pdf", "references.bib", "references.hrl.bib"]
    for name in [*names, "index.html"]:
        Path("paper", name).write_text(f"my {name}")
    Path("paper/methods.md").symlink_to("nowhere")
    mine = contents("paper")
    output = command("swept --out paper", program=main)
    assert "Kept paper/references.bib" in output and "Wrote paper/index.hrl.html" in output
    assert "sutton1999" in Path("paper/references.hrl2.bib").read_text()

    for edited in ("summary.tex", "best.tex"):
        Path("paper", edited).write_bytes(mine.setdefault(edited, b"edited"))
    before = contents("paper")
    command("plain --out paper", program=main)
    after = contents("paper")
    assert mine.items() <= after.items() and Path("paper/methods.md").is_symlink()
    assert after["summary.csv"] != before["summary.csv"] and "best.csv" in set(before) - set(after)
    assert set(after) - set(before) == {"summary.hrl.tex"}


def test_a_report_that_fails_changes_nothing(command):
    command("-m options=primitives,both seeds=2 episodes=2 out=study")
    command("study", program=main)
    before = contents("study/report")
    command("study --metric reward --baseline nobody", status=2, program=main)
    assert contents("study/report") == before


def test_a_command_keeps_the_users_files_in_its_folder(command):
    line = "seeds=2 episodes=2 show=[values] out=."
    command(line)
    made = [Path("summary.csv"), Path("curves.png"), *Path("figures").glob("*.png")]
    assert len(made) == 3 and "Kept" not in command(line + " agent.alpha=1")
    for path in made:
        path.write_text("mine")
    assert command(line).count("Kept") == 3
    assert [path.read_text() for path in made] == ["mine"] * 3
