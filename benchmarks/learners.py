"""Whether threat and transfer show their effects in simulated learners, and not in non-learners.

Run with `python -m benchmarks.learners`. Each person's whole visits are rehearsed with the default
settings, exported, and given to the paradigm's own analyses.
"""

import argparse
import tempfile
from pathlib import Path

import pavctl
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.supplied import named_paradigm, run_supplied

ANALYSES: dict[str, dict[str | None, tuple[str, ...]]] = {  # by task and session
    "transfer": {None: ("behaviour", "devaluation", "pupil")},
    "threat": {"1": ("behaviour", "pupil"), "2": ("behaviour", "pupil")},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=8)
    people = tuple(f"{number + 1:02}" for number in range(parser.parse_args().people))
    print(
        "| Task | Session | Learning rate | Analysis | Test | Estimate | p |\n" + "|---" * 7 + "|"
    )
    for task, sessions in ANALYSES.items():
        for rate in (pavctl.Traits().learning_rate, 0):
            with tempfile.TemporaryDirectory() as out:
                for session, names in sessions.items():
                    for person in people:
                        settings = {"mock.learning_rate": rate}
                        pavctl.simulate(task, person, out, session=session, settings=settings)
                    dataset = Dataset(Path(out), task, people, session=session)
                    for name in names:
                        found = run_supplied(named_paradigm(task), name, dataset).findings[-1]
                        print(
                            f"| {task} | {session or ''} | {rate} | {name} | {found.name} | "
                            f"{found.estimate:.2f} | {found.p:.2g} |",
                            flush=True,
                        )


if __name__ == "__main__":
    main()
