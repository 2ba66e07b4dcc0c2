"""Print the manual's table of false positives and power. Exits with 1 if a test fails.

python -m benchmarks.nulls [FAMILY ...] [--groups N] [--jobs N] [--each]
"""

import argparse
import sys
from collections.abc import Iterator, Sequence

from joblib import Parallel, delayed

from benchmarks.nulls.rates import Rate, rates
from benchmarks.nulls.registry import all_families

_HEADINGS = ("Analysis", "Question", "Nulls", "False positives, %", "Power, %", "Groups")


def main() -> int:
    known = {family.name: family for family in all_families()}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", metavar="FAMILY", help=", ".join(known))
    parser.add_argument("--groups", type=int, help="in place of each scenario's own number")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--each", action="store_true", help="also print each scenario's rates")
    asked = parser.parse_args()
    if unknown := set(asked.families) - set(known):
        parser.error(f"there is no family {min(unknown)}")
    print(f"| {' | '.join(_HEADINGS)} |\n{'|---' * len(_HEADINGS)}|")
    failed = False
    for name in asked.families or known:
        tasks = (delayed(rates)(one, asked.groups or one.groups) for one in known[name].scenarios)
        found = [rate for own in Parallel(asked.jobs)(tasks) for rate in own]
        for rate in found:
            failed |= not rate.passes
            if asked.each or not rate.passes:
                print(f"{'ok' if rate.passes else 'FAILED'}: {name}: {rate}", file=sys.stderr)
        print(*_rows(name, found), sep="\n", flush=True)
    return int(failed)


def _rows(family: str, found: Sequence[Rate]) -> Iterator[str]:
    for question in dict.fromkeys(rate.question for rate in found):
        nulls, planted = (
            [rate for rate in found if (rate.question, rate.planted) == (question, kind)]
            for kind in (False, True)
        )
        cells = (
            family,
            question.replace("_", " "),
            "; ".join(rate.scenario for rate in nulls),
            *(_span([100 * rate.share for rate in own]) for own in (nulls, planted)),
            _span([rate.groups for rate in nulls]),
        )
        yield f"| {' | '.join(cells)} |"


def _span(values: Sequence[float]) -> str:
    ends = (min(values), max(values)) if values else ()
    return " to ".join(dict.fromkeys(f"{end:.0f}" for end in ends))


if __name__ == "__main__":
    sys.exit(main())
