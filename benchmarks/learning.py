"""Print the manual's table of how often `analyze learning` gives each model back.

python -m benchmarks.learning [TASK ...] [--groups N]

Exits with 1 if a model is given back, or declared inseparable, in under 90 % of its groups.
"""

import argparse
import sys
import time
import zlib

import numpy as np

from benchmarks.learning_groups import DESIGNS, responses, trial_orders
from paradigms.analysis.learning.comparison import Comparison
from paradigms.analysis.learning.experience import learning_models
from paradigms.analysis.learning.models import NONE
from paradigms.analysis.learning.readout import read_out

PEOPLE, LEAST_SHARE = 25, 0.9
_HEADINGS = ("Task", "People learn by", "Named", "Inseparable", "Wrong", "Rate: r", "CPU s a fit")


def group(design: str, model: str, number: int) -> tuple[list[str], float]:
    """The models left standing, and how people's fitted learning rates follow their own."""
    rng = np.random.default_rng([zlib.crc32(f"{design} {model}".encode()), number])
    people = trial_orders(design, PEOPLE)
    made, rates = responses(model, people, rng, liking=0.5 if model == NONE else 0.1)
    read = read_out(people, made)
    found = Comparison(read, read.learning_test())
    if model == NONE:
        return found.candidates(), np.nan
    fitted = next(iter(found.fits[model].people.values()))[0]
    return found.candidates(), float(np.corrcoef(rates[read.places], fitted)[0, 1])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", type=int, default=20)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help="; ".join(DESIGNS))
    asked = parser.parse_args()
    if unknown := set(asked.tasks) - set(DESIGNS):
        parser.error(f"there is no task {min(unknown)}")
    failed = False
    print(f"| {' | '.join(_HEADINGS)} |\n{'|---' * len(_HEADINGS)}|")
    for design in asked.tasks or sorted(DESIGNS):
        for model in (NONE, *learning_models(trial_orders(design, PEOPLE))):
            groups = asked.groups * (5 if model == NONE else 1)  # most of those need no recovery
            began_s = time.process_time()
            standing, r = zip(*(group(design, model, at) for at in range(groups)), strict=True)
            named = standing.count([model])
            wrong = sum(model not in one for one in standing)
            failed |= wrong > round((1 - LEAST_SHARE) * groups, 6)
            cells = (design, model, named, groups - named - wrong, wrong)
            rest = f"{np.mean(r):.2f} | {(time.process_time() - began_s) / groups:.1f}"
            print(f"| {' | '.join(map(str, cells))} | {rest.replace('nan', '')} |", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
