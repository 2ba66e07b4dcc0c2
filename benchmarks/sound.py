"""When sounds reach a recording sound card, against when they were due and the journal's word.

Run with `python -m benchmarks.sound` on an idle Linux computer, after scripts/test. A whole visit
runs in real time with the real library. The card is a PulseAudio null sink, so the figures show
pavctl and the library, and nothing of any hardware.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from devices.sound.player import read_stored
from testbed.sounding import record_visit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--buffer-ms", type=float, default=20)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        heard = record_visit(Path(folder), options.trials, options.buffer_ms)
        stored = {path.stem: read_stored(path) for path in heard.stimuli.glob("*.wav")}
    recording, bursts = heard.recording, heard.recording.bursts()
    played = [(one.queued, one.sent) for one in heard.sounds if one.queued and one.sent]
    if len(bursts) != len(played):
        raise SystemExit(f"The journal has {len(played)} sounds, and the recording {len(bursts)}.")
    samples, times, whole = recording.samples, [], 0
    for (queued, started), (first, _) in list(zip(played, bursts, strict=True))[1:-1]:
        wanted = stored[queued.sound]
        first -= int(np.flatnonzero(wanted.any(axis=1))[0])  # a ramp starts with silence
        whole += np.allclose(samples[first : first + len(wanted)], wanted, atol=1e-4)
        times.append((queued.due, started.t, recording.time_of(first)))
    due, journalled, recorded = 1000 * np.array(times).T
    print(f"{len(times)} of {options.trials} sounds were played, {whole} sample for sample.\n")
    print("| In ms | Median | SD | Least | Most |\n|---|---|---|---|---|")
    for name, errors in (
        ("Recorded less due", recorded - due),
        ("Recorded less journalled", recorded - journalled),
        ("Journalled less due", journalled - due),
    ):
        figures = np.median(errors), errors.std(), errors.min(), errors.max()
        print(f"| {name} | {' | '.join(f'{one:.2f}' for one in figures)} |")
    silent_ms = 1000 * (recording.time_of(bursts[-1][1]) - heard.stopped_at)
    print(f"\nThe recording fell silent {silent_ms:.0f} ms after STOP.")


if __name__ == "__main__":
    main()
