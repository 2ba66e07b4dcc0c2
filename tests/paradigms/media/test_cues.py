import colorsys

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw

from labfiles.errors import BadInput
from paradigms.media import fractals
from paradigms.media.cues import equalise_cues
from paradigms.media.luminance import luminance_of
from paradigms.media.pictures import picture_name, read_picture

HUES = range(0, 360, 40)


def drawing(colour, backdrop, line_px=0):
    """A disc or a ring, which covers the pixel (10, 45)."""
    picture = Image.new("RGBA", (90, 90), backdrop)
    fill = None if line_px else colour
    ImageDraw.Draw(picture).ellipse((10, 25, 50, 65), fill, colour, line_px)
    return picture


@pytest.mark.parametrize("backdrop", ["white", "black", "#777", "#0000"])
@pytest.mark.parametrize("line_px", [0, 1])
def test_drawings_keep_their_hues_at_one_luminance(backdrop, line_px):
    cues = {hue: drawing(f"hsv({hue}, 100%, 100%)", backdrop, line_px) for hue in HUES}
    for hue, cue in equalise_cues(cues).items():
        found, saturation, value = colorsys.rgb_to_hsv(*cue.getpixel((10, 45))[:3])
        assert abs((360 * found - hue + 180) % 360 - 180) < 8
        assert saturation > 0.55 and value > 100
        assert luminance_of(cue).mean() == pytest.approx(0.18, rel=0.005)


def test_pictures_with_many_shades_also_get_one_contrast():
    rng = np.random.default_rng(0)
    cues = {top: Image.fromarray(rng.integers(0, top, (50, 50, 3), np.uint8)) for top in (200, 255)}
    for cue in equalise_cues(cues).values():
        assert luminance_of(cue).std() == pytest.approx(0.15, rel=0.02)
        assert cue.info["equalised"] == "mean and SD"


def test_a_translucent_picture_stays_visible():
    (cue,) = equalise_cues({"pale": drawing("#20c02050", "#ffffff50")}).values()
    red, green, _, alpha = cue.getpixel((30, 45))
    assert alpha == 255 and green > red + 80


@pytest.mark.parametrize(
    ("second", "complaint"),
    [
        (drawing("#ddd", "#0000"), "b.png looks the same as a.png"),
        (drawing("#0000", "#0000"), "b.png is wholly transparent"),
    ],
)
def test_what_cannot_be_equalised_is_refused(second, complaint):
    with pytest.raises(BadInput, match=complaint):
        equalise_cues({"a.png": drawing("#333", "#0000"), "b.png": second})


@pytest.mark.parametrize(
    ("kind", "white"), [(np.float32, 1), (np.float32, 255), (np.uint16, 65535), (np.int32, 255)]
)
def test_deep_grey_pictures_are_read_as_drawn(tmp_path, kind, white):
    Image.fromarray((np.array([[0, 0.2, 1]]) * white).astype(kind)).save(tmp_path / "a.tif")
    assert np.asarray(read_picture(tmp_path / "a.tif"))[0, :, 0].tolist() == [0, 51, 255]


@pytest.mark.parametrize("value", [-1, np.nan])
def test_floats_of_an_unknown_range_are_refused(tmp_path, value):
    Image.fromarray(np.array([[value, 1]], np.float32)).save(tmp_path / "a.tif")
    with pytest.raises(BadInput, match="not 0 to 1"):
        read_picture(tmp_path / "a.tif")


def test_names_keep_other_scripts_and_are_otherwise_as_stored_visits_have_them():
    stems = ("Μήλο_30", "Müller (2)_0", "a - b")
    assert [picture_name(stem) for stem in stems] == ["μήλο_30", "m-ller-2-_0", "a-b"]


def test_the_dataset_says_which_file_each_cue_came_from(pavctl, tmp_path):
    files = [f"{name}.png" for name in ("bär", "bör", "CS+", "CS-", "一", "二")]
    for hue, name in zip(HUES, files, strict=False):
        drawing(f"hsv({hue}, 100%, 100%)", "white").save(tmp_path / name)
    own = ("--set", f"images='{tmp_path}'", "--set", "fractals=6")
    assert pavctl("simulate", "smoke", "--subject", "01", "--out", tmp_path / "o", *own).code == 0
    table = pd.read_csv(tmp_path / "o/derivatives/pavctl/sub-01/sub-01_pictures.tsv", sep="\t")
    assert table.to_numpy().tolist() == [
        [f"image-0{number}.png", name, "mean"] for number, name in enumerate(files, 1)
    ]


def test_a_kept_fractal_is_the_drawn_one_and_a_damaged_one_is_drawn_again(tmp_path, monkeypatch):
    monkeypatch.setattr(fractals, "_cache_folder", lambda: tmp_path)
    fetch = fractals.fractal.__wrapped__
    drawn = fetch(2)
    (kept,) = tmp_path.iterdir()
    whole, written = kept.read_bytes(), kept.stat().st_ino
    assert fetch(2) == drawn
    assert kept.stat().st_ino == written
    kept.write_bytes(whole[:200_000] + bytes([whole[200_000] ^ 1]) + whole[200_001:])
    assert fetch(2) == drawn
    monkeypatch.setattr(fractals, "_cache_folder", lambda: kept)  # nothing can be saved there
    assert fetch(2) == drawn
