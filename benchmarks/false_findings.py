"""How often a report finds what is not there, and how often its intervals hold the truth.

Tasks differ in how hard they are, and the tasks of a cluster share that. Every simulated table goes
through the code that makes real reports. The seed is fixed, so the figures repeat.

Run it as: python benchmarks/false_findings.py
"""

import argparse
import math
import random
import sys
from collections import Counter
from dataclasses import dataclass, replace
from itertools import product

from barkup.study.report.build import Report, build_report
from barkup.study.report.cells import Cell, Run
from barkup.study.report.plan import Gate, Plan
from barkup.study.report.results.gates import settle_gate
from barkup.study.report.results.groups import Groups

ALPHA, MARGIN = 0.05, 0.1
REGISTERED = Run("Simulated", registered=True)


@dataclass(frozen=True)
class Design:
    clusters: int = 60
    tasks: int = 1
    """In each cluster."""
    draws: tuple[int, ...] = (1, 1)
    """For each arm."""
    models: int = 1
    chances: tuple[float, float] = (0.3, 0.9)
    """The range of a cluster's chance of success."""
    primary: bool = False
    excludes: bool = False
    """Whether the tasks that the first arm lost are excluded after the run."""
    loses: bool = False
    """Whether the cells that the first arm failed have no result, as if its provider had erred."""


DESIGNS = {
    "60 tasks, one draw": Design(),
    "30 tasks, five draws": Design(30, draws=(5, 5)),
    "40 tasks, one draw against eight": Design(40, draws=(1, 8), chances=(0.85, 0.95)),
    "12 clusters of five tasks": Design(12, tasks=5),
    "Four arms on two models": Design(40, draws=(1, 1, 1, 1), models=2),
    "The same, with a primary comparison": Design(40, draws=(1, 1, 1, 1), models=2, primary=True),
    "Three models in one arm": Design(draws=(1,), models=3),
    "Lost tasks excluded after the run": Design(excludes=True),
    "One arm's failures left unscored": Design(loses=True),
}


@dataclass(frozen=True)
class Contest:
    """A gate over several models whose claim is false, so that every pass is an error."""

    gate: Gate
    gains: tuple[float, ...]
    """By how much the first arm is truly better, on each model."""
    tasks: int = 60


CONTESTS = {
    "Beats on one of five; no gain": Contest(Gate("a", "b", 1), (0, 0, 0, 0, 0)),
    "Beats on two of three; a gain on one": Contest(Gate("a", "b", 2), (0.4, 0, 0)),
    "Beats on two of five; a gain on one": Contest(Gate("a", "b", 2), (0.4, 0, 0, 0, 0)),
    "Beats on one of five; a gain on one, a loss on four": Contest(
        Gate("a", "b", 1), (0.4, -0.25, -0.25, -0.25, -0.25)
    ),
    "No worse on one of five; all at the margin": Contest(
        Gate("a", "b", 1, margin=MARGIN), (-MARGIN,) * 5
    ),
    "No worse on all three; one at the margin": Contest(
        Gate("a", "b", margin=MARGIN), (0.4, 0.4, -MARGIN)
    ),
}


def simulate(design: Design, deficit: float, rng: random.Random) -> Report:
    """The first arm, or in a design of one arm the first model, is worse by `deficit`."""
    one_arm = len(design.draws) == 1
    cells = []
    for cluster in range(design.clusters):
        chance = rng.uniform(*design.chances)
        for model, arm in product(range(design.models), range(len(design.draws))):
            # An arm may suit a whole cluster, which is why its tasks are not independent.
            luck = rng.uniform(-0.1, 0.1) if design.tasks > 1 else 0
            rate = chance + luck - deficit * ((model if one_arm else arm) == 0)
            for task, draw in product(range(design.tasks), range(design.draws[arm])):
                outcome = "passed" if rng.random() < rate else "failed"
                key = f"t{cluster}.{task}", f"m{model}", f"a{arm}", draw
                cells.append(Cell(*key, outcome=outcome, cluster=f"c{cluster}"))
    if design.excludes:
        lost = {cell.task for cell in cells if cell.arm == "a0" and not cell.succeeded}
        cells = [replace(c, status="excluded") if c.task in lost else c for c in cells]
    if design.loses:
        cells = [
            replace(c, status="excluded", outcome=None) if c.arm == "a0" and not c.succeeded else c
            for c in cells
        ]
    pair = ("m0", "m1") if one_arm else ("a0", "a1")
    gate = Gate(*pair, margin=MARGIN) if deficit else None
    plan = Plan(ALPHA, MARGIN, gate=gate, primary=pair if design.primary else None)
    return build_report(cells, plan, REGISTERED)


def measure(design: Design, runs: int, seed: int) -> dict[str, float]:
    rng, counts = random.Random(seed), Counter[str]()
    for _ in range(runs):
        alike, worse = simulate(design, 0, rng), simulate(design, MARGIN, rng)
        assert worse.gate
        low, high = (worse.comparisons or worse.model_comparisons)[0].interval or (0, 0)
        least, most = alike.arms[0].interval or (0, 0)
        counts["different"] += alike.verdict == "different"
        counts["no worse"] += bool(worse.gate.passed)
        counts["gap"] += low <= -MARGIN <= high
        counts["rate"] += least <= sum(design.chances) / 2 <= most
    return {name: count / runs for name, count in counts.items()}


def false_passes(contest: Contest, runs: int, seed: int) -> float:
    rng, passes = random.Random(seed), 0
    for _ in range(runs):
        cells = []
        for task in range(contest.tasks):
            chance = rng.uniform(0.3, 0.6)
            for model, gain in enumerate(contest.gains):
                for arm, rate in (("a", chance + gain), ("b", chance)):
                    outcome = "passed" if rng.random() < rate else "failed"
                    cells.append(Cell(f"t{task}", f"m{model}", arm, outcome=outcome))
        passes += bool(settle_gate(Groups(cells), Plan(ALPHA), contest.gate, Groups([])).passed)
    return passes / runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    noise = 2 * math.sqrt(ALPHA * (1 - ALPHA) / options.runs)
    print(f"{options.runs:,} runs of each. The target is {ALPHA:.0%} of errors, ±{noise:.1%}.\n")
    print("| Design | False difference | False pass | Covers the gap | Covers the rate |")
    print("|---|---:|---:|---:|---:|")
    worst = 0.0
    for name, design in DESIGNS.items():
        found = measure(design, options.runs, options.seed)
        errors = [found["different"], found["no worse"]]
        # With cells left out, the intervals describe other tasks. Only the findings are guarded.
        covered = [] if design.excludes or design.loses else [found["gap"], found["rate"]]
        worst = max(worst, *errors, *(1 - share for share in covered))
        shares = [f"{share:.1%}" for share in (*errors, *covered)] + [""] * (2 - len(covered))
        print(f"| {name} | {' | '.join(shares)} |", flush=True)
    print("\n| Gate over several models | False pass |\n|---|---:|")
    for name, contest in CONTESTS.items():
        share = false_passes(contest, options.runs, options.seed)
        worst = max(worst, share)
        print(f"| {name} | {share:.1%} |", flush=True)
    if worst > ALPHA + noise:
        sys.exit(f"An error rate of {worst:.1%} misses the target.")


if __name__ == "__main__":
    main()
