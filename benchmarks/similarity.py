"""Whether `analyze similarity` finds each effect where it was planted, and nowhere else.

python -m benchmarks.similarity [PEOPLE [SEED]]

Each person's strategy model is fitted to their response times, as it would be in a real study.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from paradigms.analysis.imaging.fmriprep import find_bold
from paradigms.analysis.imaging.scans import ScanModel
from paradigms.analysis.reading.dataset import open_dataset
from paradigms.builtin.rulememory.similarity.report import analyze
from testbed import planted_similarity as planted
from testbed.planted_strategies import drawn_values

SIZE, EMPTY, PLACEMENTS = 0.3, 100, 199


def tests_of_a_group(people: int, seed: int) -> pd.DataFrame:
    with TemporaryDirectory() as folder:
        root, rng = Path(folder), np.random.default_rng(seed)
        for number in range(people):
            planted.write_person(
                root, f"{seed}p{number}", drawn_values("M0", rng), SIZE, EMPTY, rng
            )
        dataset, atlas = open_dataset(root), planted.write_atlas(root, EMPTY)
        began_s = time.process_time()
        results = analyze(
            dataset, find_bold(dataset, None, None), [atlas], ScanModel(), {}, PLACEMENTS
        )
        print(f"{(time.process_time() - began_s) / people:.1f} s of CPU a person")
    names = {f"atlas-{number}": name for number, name in enumerate(planted.PLANTED, 1)}
    tests = results.tables["effects"]
    return tests.assign(planted=tests["region"].map(names).fillna("nothing"))


def main(people: int = 25, seed: int = 0) -> None:
    tests = tests_of_a_group(people, seed)
    marked = tests["t"].map("{:.1f}".format) + tests["found"].map({True: "*", False: " "})
    inside = tests.assign(t=marked)[tests["planted"] != "nothing"]
    table = inside.pivot(index="effect", columns="planted", values="t")
    print("t in each planted region; * found after correction")
    print(table.loc[tests["effect"].unique(), list(planted.PLANTED)].to_string())
    own = inside[inside["effect"] == inside["planted"]].dropna(subset="p_placements")
    print("p against random points:", dict(zip(own["effect"], own["p_placements"], strict=True)))
    empty = tests[tests["planted"] == "nothing"]
    rates = pd.DataFrame(
        {
            "% with p < 0.05": 100 * (empty["p"] < 0.05),
            "against random points": 100
            * (empty["p_placements"] <= 0.05).where(empty["p_placements"].notna()).astype(float),
            "mean t": empty["t"],
            "% found": 100 * empty["found"],
        }
    )
    print(f"In {EMPTY} empty regions")
    print(rates.groupby(empty["effect"], sort=False).mean().round(2).to_string())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
