"""Whether sounds that overlap would be too loud together for the sound card."""

import math
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from paradigms.media.sounds import RATE_HZ, Sound
from paradigms.walking.walk import Outline


def clipped_mixes(phases: Iterable[Outline], sounds: Mapping[str, Sound]) -> Iterator[str]:
    """Describe the first mix of sounds in each phase that could clip.

    Peaks are added, since an onset may move by some samples.
    """
    for phase in phases:
        plays = [(onset_s, step.sound) for onset_s, step in phase.plays if step.sound in sounds]
        sounding: list[tuple[float, str]] = []
        for onset_s, name in plays:
            sounding = [(s, n) for s, n in sounding if s + sounds[n].duration_s > onset_s + 0.001]
            sounding.append((onset_s, name))
            if len(sounding) == 1:
                continue
            length = round(RATE_HZ * (min(s + sounds[n].duration_s for s, n in sounding) - onset_s))
            rests = (sounds[n].samples[round(RATE_HZ * (onset_s - s)) :] for s, n in sounding)
            if (peak := sum(np.abs(rest[:length]).max(initial=0) for rest in rests)) > 1:
                yield (
                    f"In {phase.place(onset_s)}, the sounds {' and '.join(n for _, n in sounding)} "
                    "overlap, and together they would be clipped. "
                    f"Lower them by {math.ceil(20 * math.log10(peak))} dB, or keep them apart."
                )
                break
