"""The fastest Python that we could write for the edge directions of 28 x 28 images."""

from concurrent.futures import ThreadPoolExecutor
from os import cpu_count

import cv2
import numba
import numpy as np

from numpy_labs import Array
from peers import F32, Peers

DIRECTIONS, GRID, SIDE = 8, 7, 28
# Images that go to OpenCV in one call, one below another.
STRIP = 500


@numba.njit(fastmath=True, error_model="numpy")  # type: ignore[untyped-decorator, unused-ignore]
def numba_image(image: Array, out: Array) -> None:
    p = np.zeros((SIDE + 2, SIDE + 2), F32)
    p[1:-1, 1:-1] = image
    # A frame of spare cells takes the shares that fall outside the grid.
    sums = np.zeros((DIRECTIONS, GRID + 2, GRID + 2), F32)
    for r in range(SIDE):
        i, below = (r + 2) // 4, F32((r + 2) % 4 + 0.5) / F32(4)
        for c in range(SIDE):
            right = p[r, c] - p[r, c + 2] + F32(2) * (p[r + 1, c] - p[r + 1, c + 2]) + p[r + 2, c] - p[r + 2, c + 2]
            up = p[r + 2, c] - p[r, c] + F32(2) * (p[r + 2, c + 1] - p[r, c + 1]) + p[r + 2, c + 2] - p[r, c + 2]
            if right == 0 and up == 0:
                continue
            j, beside = (c + 2) // 4, F32((c + 2) % 4 + 0.5) / F32(4)
            length = np.sqrt(right * right + up * up)
            place = np.arctan2(up, right) * F32(DIRECTIONS / (2 * np.pi)) + F32(DIRECTIONS)
            first = int(place)
            beyond = (place - F32(first)) * length
            for direction, part in ((first & 7, length - beyond), ((first + 1) & 7, beyond)):
                upper, lower = part - part * below, part * below
                sums[direction, i, j] += upper - upper * beside
                sums[direction, i, j + 1] += upper * beside
                sums[direction, i + 1, j] += lower - lower * beside
                sums[direction, i + 1, j + 1] += lower * beside
    inner = sums[:, 1:-1, 1:-1]
    scale = F32(255 * 255) / max(inner.max(), F32(1e-30))
    for direction in range(DIRECTIONS):
        for i in range(GRID):
            for j in range(GRID):
                out[direction, i, j] = np.uint8(np.sqrt(inner[direction, i, j] * scale) + F32(0.5))


@numba.njit(parallel=True)  # type: ignore[untyped-decorator, unused-ignore]
def numba_edges(images: Array) -> Array:
    out = np.empty((len(images), DIRECTIONS, GRID, GRID), np.uint8)
    for index in numba.prange(len(images)):
        numba_image(images[index], out[index])
    return out


def opencv_hog(images: Array) -> float:
    """The same number of cells and signed directions. The features differ, so it gives no answer."""
    hog = cv2.HOGDescriptor((SIDE, SIDE), (4, 4), (4, 4), (4, 4), DIRECTIONS, _signedGradient=True)
    strips = [images[first : first + STRIP].reshape(-1, SIDE) for first in range(0, len(images), STRIP)]
    with ThreadPoolExecutor(cpu_count()) as pool:
        features = sum(np.size(part) for part in pool.map(lambda strip: hog.compute(strip, (SIDE, SIDE)), strips))
    assert features == len(images) * DIRECTIONS * GRID * GRID
    return np.nan


def edge_peers(images: Array) -> Peers:
    return {"Numba": lambda: float(numba_edges(images).sum(dtype=np.int64)), "OpenCV HOG": lambda: opencv_hog(images)}
