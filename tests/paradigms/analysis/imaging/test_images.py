import nibabel
import numpy as np
import pytest

from labfiles.errors import BadInput
from paradigms.analysis.imaging import images


@pytest.mark.parametrize("name", ["bold.nii", "bold.nii.gz", "bold.nii.bz2"])
@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
@pytest.mark.parametrize("stored", ["<i2", ">i2", "<f4", ">f8"])
@pytest.mark.parametrize("share", [0, 0.1, 1])
def test_blocks_hold_the_masks_voxels_as_nibabel_reads_them(
    tmp_path, monkeypatch, name, kind, stored, share
):
    monkeypatch.setattr(images, "_BLOCK_VALUES", 20)
    rng = np.random.default_rng(0)
    header = kind.header_class(endianness=stored[0])
    image = kind(rng.normal(size=(3, 4, 5, 7)), np.eye(4), header, dtype=stored[1:])
    image.to_filename(tmp_path / name)
    voxels = rng.random((3, 4, 5)) < share
    read = np.vstack([values for _, values in images.blocks(tmp_path / name, voxels)])
    np.testing.assert_allclose(read, nibabel.load(tmp_path / name).get_fdata()[voxels].T)


def test_an_image_that_is_damaged_after_its_header_is_named(tmp_path):
    values = np.random.default_rng(0).integers(9, size=(30, 30, 30, 20), dtype=np.int16)
    nibabel.Nifti1Image(values, np.eye(4)).to_filename(path := tmp_path / "bold.nii.gz")
    path.write_bytes(path.read_bytes()[:100_000] + b"\xff" * 1000)
    with pytest.raises(BadInput, match="cannot be read"):
        list(images.blocks(path, np.ones((30, 30, 30), bool)))


def one_bit_flipped(content):
    return content[:-500] + bytes([content[-500] ^ 1]) + content[-499:]


@pytest.mark.parametrize(
    ("name", "damage"),
    [("bold.nii", lambda content: content[:-1]), ("bold.nii.gz", one_bit_flipped)],
)
def test_damage_is_found_even_beyond_the_masks_last_voxel(tmp_path, name, damage):
    values = np.random.default_rng(0).integers(256, size=(30, 30, 30, 20), dtype=np.uint8)
    nibabel.Nifti1Image(values, np.eye(4)).to_filename(path := tmp_path / name)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(BadInput, match="cannot be read"):
        list(images.blocks(path, np.indices((30, 30, 30)).sum(axis=0) < 3))


@pytest.mark.parametrize("shift_mm", [0, 0.2])
def test_an_atlas_keeps_apart_long_labels_that_are_neighbours(tmp_path, shift_mm):
    labels = [-3, 5, 266441657, 266441658]
    values = np.random.default_rng(0).choice([0, *labels], (6, 6, 6)).astype(np.int32)
    values, affine = np.pad(values, 1), np.eye(4)
    grid = images.Grid.of(nibabel.Nifti1Image(values, np.eye(4)))
    affine[:3, 3] = shift_mm
    nibabel.Nifti1Image(values, affine).to_filename(path := tmp_path / "atlas.nii")
    regions = images.read_regions([path], grid, notes := [])
    np.testing.assert_equal(regions, {f"atlas-{label}": values == label for label in labels})
    assert len(notes) == bool(shift_mm)
