import itertools

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from labfiles.errors import BadInput
from paradigms.builtin.preconditioning.backdrop import find_backdrop
from paradigms.builtin.preconditioning.faces import LUMINANCE, face_pictures, identities
from paradigms.builtin.preconditioning.settings import Preconditioning
from paradigms.media.luminance import to_linear


def assert_equalised(pictures):
    for picture in pictures.values():
        red, green, blue, alpha = np.asarray(picture, float).reshape(-1, 4).T
        assert picture.size == (350, 600) and (red == green).all() and (red == blue).all()
        assert np.average(to_linear(red / 255), weights=alpha) == pytest.approx(LUMINANCE, rel=0.01)
        assert np.cov(red, aweights=alpha) ** 0.5 == pytest.approx(30, abs=0.5)


def on_grey(picture):
    flat = Image.alpha_composite(Image.new("RGBA", picture.size, "#808080"), picture)
    return np.asarray(flat.convert("L").reduce(4), float)


def test_the_stand_ins_are_equal_in_luminance_and_all_differ():
    pictures = face_pictures(Preconditioning())
    assert len(pictures) == 72 and all(name.startswith("standin") for name in pictures)
    assert_equalised(pictures)
    frontal = [on_grey(picture) for name, picture in pictures.items() if name.endswith("_000")]
    assert min(np.std(a - b) for a, b in itertools.combinations(frontal, 2)) > 6


def test_a_turned_head_is_turned_in_depth():
    """Shifting or shearing a flat picture would not put the eyes where a turn of 30° does."""
    pictures = face_pictures(Preconditioning())

    def pupils(view):
        row = np.asarray(pictures[f"standin03_{view}"].convert("LA"), float)[249]
        dark = np.flatnonzero((row[:, 0] < 60) & (row[:, 1] == 255))
        eyes = np.split(dark, np.flatnonzero(np.diff(dark) > 1) + 1)
        return [eye.mean() - 174.5 for eye in eyes if len(eye) > 8]

    (left, right), turned = pupils("000"), pupils("030")
    assert left == pytest.approx(-right, abs=2)
    assert turned[1] - turned[0] == pytest.approx((right - left) * np.cos(np.pi / 6), rel=0.1)
    assert np.mean(turned[:2]) > 50 and np.mean(pupils("330")[-2:]) < -50


@pytest.fixture
def folder(tmp_path):
    for number, view in itertools.product(range(12), ("0", "030", "-30")):
        shade = Image.linear_gradient("L").resize((80, 90))
        face = ImageOps.colorize(shade, (60, 40, 30), (100 + 12 * number, 120, 90))
        cut = Image.new("L", face.size)
        ImageDraw.Draw(cut).ellipse((20, 10, 59, 80), 255)
        backdrop = Image.new("RGB", face.size, "white" if number % 2 else "black")
        Image.composite(face, backdrop, cut).save(tmp_path / f"Face {number}_{view}.PNG")
    (tmp_path / "Thumbs.db").touch()
    return tmp_path


def test_a_labs_faces_lose_their_backdrop_and_keep_their_names(folder):
    settings = Preconditioning(faces=folder, identities=12)
    pictures = face_pictures(settings)
    assert sorted(identities(settings)) == sorted(f"face-{number}" for number in range(12))
    assert {"face-3_000", "face-3_030", "face-3_330"} < set(pictures)
    assert_equalised(pictures)
    assert all(picture.getpixel((4, 20))[3] == 0 for picture in pictures.values())


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda path: path.unlink(), "lacks face-0_030"),
        (lambda path: path.rename(path.with_name("Face 0_45.png")), "names none of the views"),
        (lambda path: path.with_name("face 0_30.jpg").touch(), "the same face and view"),
        (lambda path: path.write_text("no picture"), "cannot be read as a picture"),
        (lambda path: Image.new("L", (9, 9), 77).save(path), "all of one brightness"),
        (lambda path: [one.unlink() for one in path.parent.glob("Face 0_*")], "11 identities"),
    ],
)
def test_a_faulty_folder_is_refused_by_name(folder, spoil, complaint):
    spoil(folder / "Face 0_030.PNG")
    with pytest.raises(BadInput, match=complaint):
        face_pictures(Preconditioning(faces=folder, identities=12))


def photograph(wall):
    """A head with a white patch inside it, and shoulders, before a wall of these grey levels."""
    noise = np.random.default_rng(0).normal(0, 2, (120, 100))
    picture = Image.fromarray((wall + noise).clip(0, 255).astype(np.uint8)).convert("RGB")
    pen = ImageDraw.Draw(picture)
    pen.ellipse((25, 15, 74, 105), "#a06040")
    pen.ellipse((40, 40, 48, 46), "white")
    pen.rectangle((0, 100, 99, 119), "#203050")
    return picture


Y, X = np.mgrid[-1:1:120j, -1:1:100j]
HEAD = np.ptp(np.asarray(photograph(255)), axis=2) > 0


@pytest.mark.parametrize("wall", [255, 200 - 30 * Y + 10 * X, 240 - 30 * (X**2 + Y**2)])
def test_a_shaded_wall_goes_wholly_with_its_specks_and_lines(wall):
    pen = ImageDraw.Draw(picture := photograph(wall))
    pen.point([(0, 0), (10, 50)], "black")
    pen.line((99, 5, 99, 80), "black")
    backdrop = find_backdrop(picture)
    assert not backdrop[40:47, 40:49].any()
    backdrop[40:47, 40:49] = ~HEAD[40:47, 40:49]
    assert (backdrop == ~HEAD).all()


@pytest.mark.parametrize(
    "wall", [220 - 70 * (X > 0.6), 220 - 70 * np.exp(-9 * ((X - 0.5) ** 2 + Y**2))]
)
def test_a_wall_that_would_go_only_in_part_is_kept_for_all_or_refused(folder, wall):
    settings = Preconditioning(faces=folder, identities=12)
    photograph(wall).save(folder / "Face 3_0.PNG")
    with pytest.raises(BadInput, match=r"1 of the 36 pictures, such as .*Face 3_0"):
        face_pictures(settings)
    for path in folder.glob("*.PNG"):
        photograph(wall).save(path)
    assert all(face.getpixel((4, 150))[3] == 255 for face in face_pictures(settings).values())
