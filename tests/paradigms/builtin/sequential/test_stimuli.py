import itertools

import numpy as np
import pytest
from PIL import Image

from labfiles.errors import BadInput
from paradigms.builtin.sequential.settings import Sequential
from paradigms.builtin.sequential.stimuli import stimuli
from paradigms.media.fractals import COUNT, fractal


def luminance(image):
    levels = np.asarray(image) / 255
    rgb = levels[levels[..., 3] > 0.5][:, :3]
    return np.where(rgb < 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4) @ [
        0.2126,
        0.7152,
        0.0722,
    ]


def test_the_fractals_are_equal_in_area_luminance_and_contrast():
    measured = [luminance(fractal(index)) for index in range(COUNT)]
    assert len(measured) == 22
    assert len({len(pixels) for pixels in measured}) == 1
    assert [pixels.mean() for pixels in measured] == pytest.approx([0.18] * 22, rel=0.005)
    assert [pixels.std() for pixels in measured] == pytest.approx([0.15] * 22, rel=0.005)


def test_no_two_fractals_look_alike_even_when_blurred():
    small = [np.asarray(fractal(i).reduce(20).convert("RGB"), dtype=float) for i in range(COUNT)]
    assert min(np.abs(a - b).mean() for a, b in itertools.combinations(small, 2)) > 15


@pytest.fixture
def own(tmp_path):
    rng = np.random.default_rng(0)
    for index, suffix in enumerate(("png", "PNG", "jpg", "bmp", "tif", "png")):
        pixels = rng.integers(0, 100 + 30 * index, (40, 60, 3), dtype=np.uint8)
        Image.fromarray(pixels).save(tmp_path / f"Cue {index}.{suffix}")
    (tmp_path / "Thumbs.db").write_bytes(b"not a picture")
    return Sequential(runs=1, fractals=6, images=tmp_path)


def test_a_labs_own_pictures_are_equalised(own):
    cues = [image for name, image in stimuli(own).items() if name.startswith("image-")]
    assert [luminance(cue).mean() for cue in cues] == pytest.approx([0.18] * 6, rel=0.01)


def test_a_folder_that_does_not_fit_is_explained(own):
    (own.images / "Cue 0.png").write_bytes(b"broken")
    with pytest.raises(BadInput, match=r"Cue 0\.png cannot be read"):
        stimuli(own)
    (own.images / "Cue 0.png").unlink()
    with pytest.raises(BadInput, match="holds 5 pictures"):
        stimuli(own)
