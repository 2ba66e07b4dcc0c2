import nibabel
import numpy as np
import pytest

from labfiles.errors import BadInput
from paradigms.analysis.imaging import images


@pytest.mark.parametrize("name", ["bold.nii", "bold.nii.gz"])
@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
def test_blocks_hold_the_masks_voxels_as_nibabel_reads_them(tmp_path, monkeypatch, name, kind):
    monkeypatch.setattr(images, "_BLOCK_VALUES", 200)
    rng = np.random.default_rng(0)
    kind(rng.normal(size=(3, 4, 5, 7)), np.eye(4), dtype=np.int16).to_filename(tmp_path / name)
    voxels = rng.random((3, 4, 5)) < 0.5
    read = np.vstack([values for _, values in images.blocks(tmp_path / name, voxels)])
    np.testing.assert_allclose(read, nibabel.load(tmp_path / name).get_fdata()[voxels].T)


def test_an_image_that_is_damaged_after_its_header_is_named(tmp_path):
    values = np.random.default_rng(0).integers(9, size=(30, 30, 30, 20), dtype=np.int16)
    nibabel.Nifti1Image(values, np.eye(4)).to_filename(path := tmp_path / "bold.nii.gz")
    path.write_bytes(path.read_bytes()[:100_000] + b"\xff" * 1000)
    with pytest.raises(BadInput, match="cannot be read"):
        list(images.blocks(path, np.ones((30, 30, 30), bool)))
