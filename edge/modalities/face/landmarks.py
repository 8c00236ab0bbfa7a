"""Finds the five landmarks from a rough guess, by Xiong and De la Torre's supervised descent.

Each stage aligns the face by the guess so far, and a linear map from its gradients says how far each landmark is off.
"""

from collections.abc import Sequence

import numpy as np

from biostation.core.samples import Floats
from biostation.edge.kernels.local_histograms import hog_at
from biostation.edge.modalities.face.alignment import (
    LANDMARKS_PX,
    SIDE_PX,
    Pixels,
    close_up,
    mirrored,
    moved,
    moved_back,
    similarity,
    to_grey,
)
from biostation.edge.modalities.face.variation import misplaced, relit

STAGE_FACES_PX = (50, 68, 90, 90)  # in a small face a window sees far, in a large one finely
GRID_PX = np.array([(x, y) for y in (46, 62, 78, 94) for x in (30, 47, 65, 82)])  # in the aligned frame
BORDER_PX = 4
GUESSES_A_PICTURE = 8
RIDGE = 0.003  # for each example


def refine(pixels: Pixels, guess: Floats, stages: Floats) -> Floats:
    for face_px, weights in zip(STAGE_FACES_PX, stages, strict=True):
        matrix, seen = _look(pixels, guess, face_px)
        guess = _stepped(guess, matrix, seen @ weights)
    return guess


def train_stages(labelled: Sequence[tuple[Pixels, Floats]]) -> Floats:
    """The weights that `refine` takes, from grey pictures and their true landmarks."""
    random = np.random.default_rng(0)
    examples = [*labelled, *(mirrored(*pair) for pair in labelled)] * GUESSES_A_PICTURE
    pictures = [relit(grey, random) for grey, _ in examples]
    truths = np.array([truth for _, truth in examples])
    guesses = [moved(moved(LANDMARKS_PX, misplaced(1, random)), similarity(LANDMARKS_PX, truth)) for truth in truths]
    stages = []
    for face_px in STAGE_FACES_PX:
        looks = [_look(grey, guess, face_px) for grey, guess in zip(pictures, guesses, strict=True)]
        matrices, seen = (np.array(part) for part in zip(*looks, strict=True))
        errors = (truths - guesses) @ matrices[:, :, :2].transpose(0, 2, 1)
        normal = seen.T @ seen + RIDGE * len(seen) * np.eye(seen.shape[1])
        stages.append(np.linalg.solve(normal, seen.T @ errors.reshape(len(seen), -1)))
        guesses = [_stepped(*example) for example in zip(guesses, matrices, seen @ stages[-1], strict=True)]
    return np.array(stages, dtype=np.float32)


def _look(pixels: Pixels, guess: Floats, face_px: int) -> tuple[Floats, Floats]:
    """The view's matrix, and what a stage sees in it: gradients, the guess's own shape and a constant."""
    view, matrix = close_up(pixels, guess, face_px + 2 * BORDER_PX, face_px)
    grid, usual = (points * (face_px / SIDE_PX) + BORDER_PX for points in (GRID_PX, LANDMARKS_PX))
    shape = moved(guess, matrix)
    gradients = hog_at(to_grey(view), np.vstack([grid, shape]))
    return matrix, np.concatenate([gradients.ravel(), (shape - usual).ravel(), [1]], dtype=np.float32)


def _stepped(guess: Floats, matrix: Floats, step: Floats) -> Floats:
    return moved_back(moved(guess, matrix) + step.reshape(guess.shape), matrix)
