"""Accuracy maps across people: smoothing, the test against chance, clusters and the picture."""

import gzip
from dataclasses import dataclass
from typing import Literal

import nibabel
import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from nibabel.affines import apply_affine
from nilearn.image import smooth_img
from nilearn.maskers import NiftiMasker
from nilearn.mass_univariate import permuted_ols
from numpy.typing import NDArray
from scipy import ndimage, stats

from paradigms.analysis.imaging.images import Grid, Mask

Array = NDArray[np.float64]
Correction = Literal["fdr", "tfce"]
ALPHA = 0.05
CLUSTER_P = 0.005


@dataclass(frozen=True)
class GroupMap:
    """One-sided, and NaN outside the voxels that everyone has."""

    t: Array
    p: Array
    p_corrected: Array

    def clusters(self) -> list[Mask]:
        """Contiguous voxels at p < 0.005 around a voxel that survives correction, best first."""
        surviving = self.p_corrected < ALPHA
        labels, _ = ndimage.label((self.p < CLUSTER_P) | surviving)
        found = [labels == label for label in np.unique(labels[surviving])]
        return sorted(found, key=lambda cluster: -self.t[cluster].max())


def smooth(values: Array, grid: Grid, fwhm_mm: float) -> Array:
    """A weighted mean of the known voxels, so that the mask's rim is not pulled toward zero."""
    known = np.isfinite(values)
    if fwhm_mm == 0:
        return values
    total, weight = (
        smooth_img(grid.image(part), fwhm_mm).get_fdata() for part in (np.nan_to_num(values), known)
    )
    return np.where(known, total / np.maximum(weight, 1e-12), np.nan)


def above_chance(
    effects: Array, grid: Grid, correction: Correction, permutations: int, jobs: int
) -> GroupMap:
    """Test person × x × y × z maps, from which chance has been subtracted."""
    inside = np.asarray(np.isfinite(effects).all(axis=0))
    values = effects[:, inside]
    # The floor keeps t finite where everyone scores the same, and 0 if that is chance.
    t = values.mean(axis=0).round(6) / np.maximum(stats.sem(values), 1e-4)
    p = stats.t.sf(t, len(values) - 1)
    if correction == "fdr":
        corrected = stats.false_discovery_control(p)
    else:
        jitter = np.random.default_rng(0).normal(0, 1e-4, values.shape)  # the same floor
        flipped = permuted_ols(
            np.ones((len(values), 1)),
            values + jitter,
            model_intercept=False,
            n_perm=permutations,
            two_sided_test=False,
            random_state=0,
            n_jobs=jobs,
            tfce=True,
            output_type="dict",
            masker=NiftiMasker(grid.image(inside), reports=False).fit(),
            verbose=0,
        )
        corrected = 10 ** -flipped["logp_max_tfce"][0]
    volumes = np.full((3, *inside.shape), np.nan)
    volumes[:, inside] = t, p, corrected
    return GroupMap(*volumes)


def nifti_bytes(values: Array, grid: Grid, description: str = "") -> bytes:
    image = grid.image(values)
    image.header["descrip"] = description.encode()
    return gzip.compress(image.to_bytes(), compresslevel=6, mtime=0)


def peak_mm(values: Array, grid: Grid) -> Array:
    voxel = np.unravel_index(np.nanargmax(values), values.shape)
    return np.asarray(apply_affine(grid.affine, voxel), np.float64)


def draw_slices(
    panels: list[Axes], values: Array, outline: Mask, grid: Grid, limits: tuple[float, float]
) -> AxesImage:
    """Three cuts through the map's peak, on the images' own grid, right on the right."""
    image = nibabel.as_closest_canonical(grid.image(np.stack([values, outline], axis=-1)))
    known = np.isfinite(image.get_fdata()[..., 0])
    image = image.slicer[ndimage.find_objects(ndimage.binary_dilation(known).astype(int))[0]]
    data = image.get_fdata()
    peak = np.unravel_index(np.nanargmax(data[..., 0]), data.shape[:3])
    place_mm = apply_affine(image.affine, peak)
    ends_mm = apply_affine(image.affine, [[-0.5] * 3, np.subtract(data.shape[:3], 0.5)])
    for axis, panel in enumerate(panels):
        across, up = (other for other in range(3) if other != axis)
        cut = data.take(peak[axis], axis)
        extent = (*ends_mm[:, across], *ends_mm[:, up])
        drawn = panel.imshow(
            cut[..., 0].T, "RdBu_r", vmin=limits[0], vmax=limits[1], origin="lower", extent=extent
        )
        if np.ptp(cut[..., 1]) > 0:
            edges = np.kron(cut[..., 1].T, np.ones((8, 8)))  # so the line follows voxel borders
            panel.contour(edges, [0.5], colors="k", linewidths=0.8, origin="lower", extent=extent)
        panel.set(xlabel=f"{'xyz'[across]} (mm)", ylabel=f"{'xyz'[up]} (mm)", facecolor="0.8")
        panel.set_title(f"{'xyz'[axis]} = {place_mm[axis]:.0f} mm", size=10)
    return drawn
