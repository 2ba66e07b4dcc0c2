"""How many people the default pupil analysis needs, for the power of a plain mean in the window.

python -m benchmarks.pupil_power [GROUPS]
"""

import sys
from itertools import product

import numpy as np

from benchmarks.nulls.families.pupil import tested
from paradigms.analysis.pupil.epochs import PupilMethod
from testbed.planted_pupil import NOISES, Study, person

PEOPLE = 15
EFFECTS = {"brief": 1.1, "slow": 1.3, "ramp": 2.2, "step": 0.8}  # the plain mean's g is near 0.65
METHODS = (PupilMethod(filters=False, glm=False), PupilMethod(glm=False), PupilMethod())


def main(groups: int) -> None:
    print("| Response | Noise | Plain mean | With the filters | And the GLM | People needed |")
    print("|---" * 6 + "|")
    for row, ((shape, effect), noise) in enumerate(product(EFFECTS.items(), NOISES)):
        study = Study(effect=effect, shape=shape, noise=noise)
        rng, sizes = np.random.default_rng(1000 + row), []
        for _ in range(groups):
            people = [person(study, rng) for _ in range(PEOPLE)]
            sizes.append([tested(study, people, method)[0].effect_size for method in METHODS])
        g = np.mean(sizes, axis=0)
        cells = (shape, noise, *(f"{one:.2f}" for one in g), f"{100 * (g[0] / g[-1]) ** 2:.0f} %")
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 40)
