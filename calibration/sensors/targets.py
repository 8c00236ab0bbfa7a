"""What the engineer shows or plays to a sensor, as files."""

import io
import json
from pathlib import Path
from string import Template

import numpy as np
import PIL.Image
import PIL.ImageDraw
import soundfile

from biostation.calibration.sensors.camera.board import Board
from biostation.calibration.sensors.gaze import DOT_S, DOTS
from biostation.calibration.sensors.microphone import TONE_HZ
from biostation.core.errors import InputError

PX_PER_MM = 10
MM_PER_INCH = 25.4
SHEETS_MM = {"A4": (297, 210), "A3": (420, 297)}
MARGIN_MM = 15
TONE_S, TONE_RATE_HZ, TONE_LEVEL = 60, 48_000, 0.5


def board_pdf(board: Board) -> bytes:
    picture = PIL.Image.fromarray(board.picture(round(board.square_mm * PX_PER_MM)))
    needed_mm = np.divide(picture.size, PX_PER_MM) + 2 * MARGIN_MM
    paper = next((name for name, size_mm in SHEETS_MM.items() if (needed_mm <= size_mm).all()), None)
    if paper is None:
        raise InputError("The board does not fit on A3", "Use smaller squares, or more columns than rows.")
    width, height = (side * PX_PER_MM for side in SHEETS_MM[paper])
    sheet = PIL.Image.new("L", (width, height), "white")
    left, top = (width - picture.width) // 2, (height - picture.height) // 2
    sheet.paste(picture, (left, top))
    caption = (
        f"{board.columns} x {board.rows} inner corners. Print on {paper} at 100%: a square is {board.square_mm:g} mm."
    )
    PIL.ImageDraw.Draw(sheet).text((left, top + picture.height + 8 * PX_PER_MM), caption, font_size=3 * PX_PER_MM)
    file = io.BytesIO()
    sheet.convert("1", dither=PIL.Image.Dither.NONE).save(file, "PDF", resolution=PX_PER_MM * MM_PER_INCH)
    return file.getvalue()


def dots_page() -> bytes:
    page = Template(Path(__file__).with_name("dots.html").read_text(encoding="utf-8"))
    return page.substitute(dots=json.dumps(DOTS.tolist()), dot_ms=round(1000 * DOT_S)).encode()


def tone_wav() -> bytes:
    tone = TONE_LEVEL * np.sin(2 * np.pi * TONE_HZ * np.arange(TONE_S * TONE_RATE_HZ) / TONE_RATE_HZ)
    file = io.BytesIO()
    soundfile.write(file, tone, TONE_RATE_HZ, format="WAV")
    return file.getvalue()
