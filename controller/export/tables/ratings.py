"""The columns that a timed rating has in an events table."""

from controller.bus.messages.visit import Columns, Rated

MEANINGS = {
    "scale_start": "Where the marker began: a tick's index from 0, or on a line from 0 to 1",
    "scale_end": "Where it was last, whether or not that was given as the rating",
    "scale_time_s": "From the scale's onset until the rating was given; n/a if none was",
    "scale_confirmed": "1 if the participant confirmed the rating",
    "scale_path": "Each move of the marker, as seconds:value. A glide is given by its two ends",
}


def rating_columns(rated: Rated) -> Columns:
    (_, start), *moves = rated.path
    return {
        "scale_start": start,
        "scale_end": rated.path[-1][1],
        "scale_time_s": rated.rt_s,
        "scale_confirmed": int(rated.confirmed),
        "scale_path": " ".join(f"{after_s:.3f}:{value:g}" for after_s, value in moves) or None,
    }
