"""A methods paragraph, and BibTeX for hrl and the algorithms that a study used."""
# ruff: noqa: E501

import json
import re
from collections import defaultdict

from hrl.results import naming, statistics
from hrl.results.job import Job

_ARTICLE = (
    "@{}{{{},\n  author = {{{}}},\n  title = {{{{{}}}}},\n  {} = {{{}}},\n  year = {{{}}}\n}}\n"
)
_PLACE = {
    "article": "journal",
    "inproceedings": "booktitle",
    "phdthesis": "school",
    "techreport": "institution",
}
_NEURIPS = "Advances in Neural Information Processing Systems"
_ICML = "International Conference on Machine Learning"

# A pattern in a config, then: kind, key, authors, title, place and year.
_SOURCES = [
    ("QLearning", "phdthesis", "watkins1989", "Watkins, Christopher J. C. H.", "Learning from Delayed Rewards", "University of Cambridge", 1989),
    ("SMDP|IntraOption|ModelBased|four_rooms|hallway", "article", "sutton1999", "Sutton, Richard S. and Precup, Doina and Singh, Satinder", "Between MDPs and semi-MDPs: A framework for temporal abstraction in reinforcement learning", "Artificial Intelligence", 1999),
    ("Sarsa|sarsa", "techreport", "rummery1994", "Rummery, Gavin A. and Niranjan, Mahesan", "On-line Q-learning using connectionist systems", "Cambridge University Engineering Department", 1994),
    ("Replay", "article", "lin1992", "Lin, Long-Ji", "Self-improving reactive agents based on reinforcement learning, planning and teaching", "Machine Learning", 1992),
    ("greatest_mass", "phdthesis", "karlsson1997", "Karlsson, Jonas", "Learning to Solve Multiple Goals", "University of Rochester", 1997),
    ("top_q|minimize_loss|negotiated_w", "inproceedings", "humphrys1996", "Humphrys, Mark", "Action selection methods using reinforcement learning", "From Animals to Animats 4", 1996),
    ("FoodPredator", "inproceedings", "sprague2003", "Sprague, Nathan and Ballard, Dana", "Multiple-goal reinforcement learning with modular Sarsa(0)", "International Joint Conference on Artificial Intelligence", 2003),
    ("arbi_q|ArbiQ|Bunny", "phdthesis", "simpkins2017", "Simpkins, Christopher", "Integrating Reinforcement Learning into a Programming Language", "Georgia Institute of Technology", 2017),
    ("MCTS", "inproceedings", "kocsis2006", "Kocsis, Levente and Szepesv{\\'a}ri, Csaba", "Bandit based Monte-Carlo planning", "European Conference on Machine Learning", 2006),
    ("MAXQ|[tT]axi", "article", "dietterich2000", "Dietterich, Thomas G.", "Hierarchical reinforcement learning with the MAXQ value function decomposition", "Journal of Artificial Intelligence Research", 2000),
    ("OptionCritic", "inproceedings", "bacon2017", "Bacon, Pierre-Luc and Harb, Jean and Precup, Doina", "The option-critic architecture", "AAAI Conference on Artificial Intelligence", 2017),
    ("eigenoptions", "inproceedings", "machado2017", "Machado, Marlos C. and Bellemare, Marc G. and Bowling, Michael", "A Laplacian framework for option discovery in reinforcement learning", _ICML, 2017),
    ("covering_options", "inproceedings", "jinnai2019", "Jinnai, Yuu and Park, Jee Won and Abel, David and Konidaris, George", "Discovering options for exploration by minimizing cover time", _ICML, 2019),
    ("betweenness_options", "inproceedings", "simsek2008", '{\\c{S}}im{\\c{s}}ek, {\\"O}zg{\\"u}r and Barto, Andrew G.', "Skill characterization based on betweenness", _NEURIPS, 2008),
    ("louvain_options", "inproceedings", "evans2023", 'Evans, Joshua B. and {\\c{S}}im{\\c{s}}ek, {\\"O}zg{\\"u}r', "Creating multi-level skill hierarchies in reinforcement learning", _NEURIPS, 2023),
    ("reward_respecting", "article", "sutton2023", "Sutton, Richard S. and others", "Reward-respecting subtasks for model-based reinforcement learning", "Artificial Intelligence", 2023),
]  # fmt: skip


def _version(jobs: list[Job]) -> str:
    return ", ".join(sorted({b.provenance["packages"]["hrl"] for job in jobs for b in job.batches}))


def bibliography(jobs: list[Job]) -> dict[str, str]:
    """BibTeX entries by key."""
    used = " ".join({json.dumps(job.config) for job in jobs})
    title = "hrl: hierarchical reinforcement learning with options"
    entries = {
        "hrl": f"@misc{{hrl,\n  author = {{{{the hrl developers}}}},\n  title = {{{{{title}}}}},\n"
        f"  note = {{Version {_version(jobs)}}},\n  year = {{2027}}\n}}\n"
    }
    for pattern, kind, key, authors, title, place, year in _SOURCES:
        if re.search(pattern, used):
            entries[key] = _ARTICLE.format(kind, key, authors, title, _PLACE[kind], place, year)
    return entries


def paragraph(jobs: list[Job], metric: str) -> str:
    """Plain text, with every setting and each of its values."""
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for job in jobs:
        for key, value in {"agent": job.agent, **naming.flatten(job.config)}.items():
            if value is not None and not _is_idle(key, job):
                values[key.replace("._target_", " target")][f"{value}"] = None
    fixed = [f"{key} = {next(iter(v))}" for key, v in values.items() if len(v) == 1]
    varied = [f"{key} over {_listed(list(v))}" for key, v in values.items() if len(v) > 1]
    seeds = sorted({len(job.seeds) for job in jobs})
    sentences = [
        f"We ran {len(jobs)} configuration{'s' * (len(jobs) > 1)} with hrl {_version(jobs)}, each"
        f" on {' to '.join(map(str, dict.fromkeys([seeds[0], seeds[-1]])))} seeds.",
        f"Fixed settings: {'; '.join(fixed)}.",
        f"We varied {'; '.join(varied)}." if varied else "",
        f"We report {metric}. Budgets count episodes or primitive steps, never decisions. Intervals"
        " are for the mean over whole runs, at 95%: the union of Student's t interval and an expanded"
        f" percentile bootstrap interval ({statistics.RESAMPLES:,} resamples). Comparisons are paired by seed, with Holm's"
        " correction for p and Bonferroni's for intervals. Where a setting was picked as the best,"
        " half of the seeds picked it and the other half scored it.",
    ]
    return " ".join(filter(None, sentences))


def _is_idle(key: str, job: Job) -> bool:
    """Whether a setting had no bearing on this job."""
    if key.endswith(".digest"):
        return True
    if key == "window":
        return job.facts["metric"] != "reward_per_step"
    return key == "evaluation_episodes" and "greedy.steps" not in job.facts["evaluations"]


def _listed(values: list[str]) -> str:
    shown = (
        values
        if len(values) <= 12
        else [*values[:3], "...", f"{values[-1]} ({len(values)} values)"]
    )
    return ", ".join(shown)
