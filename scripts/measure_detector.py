"""The rates in docs/regressions.md: `assay check`'s statistics on seeded, simulated nights."""

from dataclasses import dataclass

import numpy as np
from assay.regressions.judge import Job, judge

NOISE = 0.015
CASES = 8


@dataclass(frozen=True)
class Scenario:
    nodes: int = 1
    nights: int = 20
    slow_cases: int = 0  # of the first node, by 10% on the last night
    drift: float = 0  # of its first case, each night


def raises_alarm(scenario: Scenario, seed: int) -> bool:
    """Any at all where nothing has changed; else one for what has. Nodes differ by 1%."""
    random = np.random.default_rng(seed)
    shape = (scenario.nights + 1, scenario.nodes, CASES)
    seconds = np.exp(random.normal(0, NOISE, shape) + random.normal(0, 0.01, shape[1:]))
    seconds[-1, 0, : scenario.slow_cases] *= 1.1
    seconds[:, 0, 0] *= (1 + scenario.drift) ** np.arange(shape[0])
    jobs = [
        Job(str(case), str(node), night, float(seconds[night, node, case]))
        for night, node, case in np.ndindex(shape)
    ]
    tonight = scenario.nodes * CASES
    alarms = [test.job for test in judge(jobs[-tonight:], jobs[:-tonight], {}, 0.05) if test.alarm]
    changed = max(scenario.slow_cases, scenario.drift > 0)
    return any(not changed or (job.unit == "0" and int(job.series) < changed) for job in alarms)


def alarm_rate(scenario: Scenario, trials: int) -> float:
    return sum(raises_alarm(scenario, seed) for seed in range(trials)) / trials


if __name__ == "__main__":
    for scenario, trials in [
        (Scenario(), 10000),
        (Scenario(slow_cases=1), 4000),
        (Scenario(drift=0.003), 1000),
        (Scenario(drift=0.003, nights=30), 1000),
        (Scenario(drift=0.003, nights=40), 1000),
        (Scenario(nodes=500), 1000),
        (Scenario(nodes=500, slow_cases=1), 200),
        (Scenario(nodes=500, slow_cases=CASES), 50),
    ]:
        print(f"{alarm_rate(scenario, trials):7.2%} of {trials:5} {scenario}", flush=True)
