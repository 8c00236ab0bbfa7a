"""Synthetic hands as other sensors would see them."""

import cv2
import numpy as np

from biostation.simulators.people.vein import vein


def fist(person=0, attempt=0):
    return vein(person, attempt).pixels


def levels(values):
    return np.clip(values, 0, 255).astype(np.uint8)


def noise(mean, deviation, shape=(280, 376), seed=0):
    return levels(np.random.default_rng(seed).normal(mean, deviation, shape))


def moved(pixels, degrees=0.0, scale=1.0, shift=(0, 0)):
    height, width = pixels.shape
    pose = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, scale)
    pose[:, 2] += shift
    return cv2.warpAffine(pixels, pose, (width, height))


def close_up(pixels):
    """Skin from edge to edge."""
    return cv2.resize(pixels[70:200, 135:240], (480, 600))


def palm(person, attempt):
    """An open hand at 640 x 480, with faint veins. Everybody has the same outline."""
    skin = np.zeros((480, 640), np.float32)
    cv2.ellipse(skin, (320, 290), (125, 140), 0, 0, 360, 1, cv2.FILLED)
    for tip in [(190, 60), (280, 20), (365, 20), (450, 60), (540, 240), (300, 600), (340, 600)]:
        cv2.line(skin, (320, 290), tip, 1, 48)
    veins = np.zeros_like(skin)
    anatomy = np.random.default_rng(person)
    for _ in range(25):
        line = anatomy.uniform((190, 150), (450, 430)) + anatomy.normal(0, 35, (4, 2)).cumsum(axis=0)
        cv2.polylines(veins, [line.astype(np.int32)], False, 1, 6)
    moment = np.random.default_rng([person, attempt])
    hand = 150 * cv2.GaussianBlur(skin, (0, 0), 5) * (1 - 0.07 * cv2.GaussianBlur(veins, (0, 0), 3))
    hand = moved(hand, moment.uniform(-10, 10), moment.uniform(0.85, 1.1), moment.uniform(-25, 25, 2))
    return levels(hand + moment.normal(12, 2, hand.shape))
