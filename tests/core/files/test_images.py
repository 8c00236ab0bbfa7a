import contextlib
import io

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biostation.core.errors import InputError
from biostation.core.files.images import read_depth, read_image

GREY = np.add.outer(np.arange(0, 96, 4), np.arange(0, 160, 4)).astype(np.uint8)


@pytest.mark.parametrize(
    ("name", "picture"),
    [
        ("a.png", PIL.Image.fromarray(GREY)),
        ("a.jpg", PIL.Image.fromarray(GREY)),
        ("a.bmp", PIL.Image.fromarray(GREY).convert("P")),
        ("a.png", PIL.Image.fromarray(GREY).convert("LA")),
        ("a.tif", PIL.Image.fromarray(GREY).convert("RGBA")),
        ("a.tif", PIL.Image.fromarray(GREY).convert("CMYK")),
        ("a.png", PIL.Image.fromarray(GREY.astype(np.uint16) * 257)),
        ("a.tif", PIL.Image.fromarray(GREY.astype(np.uint16) * 16)),
        ("a.tif", PIL.Image.fromarray(GREY.astype(np.float32) / 255)),
    ],
)
def test_every_way_to_save_a_picture_gives_that_picture(tmp_path, name, picture):
    picture.save(tmp_path / name)
    assert np.abs(np.atleast_3d(read_image(tmp_path / name).pixels) - GREY[..., None].astype(int)).max() <= 3


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_exif_rotation_is_undone(tmp_path, name):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.fromarray(np.rot90(GREY)).save(tmp_path / name, exif=exif)
    assert np.abs(read_image(tmp_path / name).pixels - GREY.astype(int)).max() <= 3


def test_colour_is_bgr_and_what_is_transparent_is_white(tmp_path):
    PIL.Image.fromarray(np.array([[[200, 0, 0, 255], [0, 0, 0, 0]]], dtype=np.uint8)).save(tmp_path / "a.png")
    assert read_image(tmp_path / "a.png").pixels.tolist() == [[[0, 0, 200], [255, 255, 255]]]


@pytest.mark.parametrize(("saved", "read"), [(72, None), (500, 500)])
def test_only_a_scanners_resolution_is_believed(tmp_path, saved, read):
    PIL.Image.fromarray(GREY).save(tmp_path / "a.jpg", dpi=(saved, saved))
    assert read_image(tmp_path / "a.jpg").dpi == read


def test_a_huge_picture_is_refused(tmp_path):
    PIL.Image.new("1", (9000, 9000)).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="more than 64 megapixels"):
        read_image(tmp_path / "a.png")


def test_depth_keeps_its_millimetres_and_needs_sixteen_bits(tmp_path):
    PIL.Image.fromarray(np.array([[0, 700]], dtype=np.uint16)).save(tmp_path / "depth.png")
    assert read_depth(tmp_path / "depth.png").depth_mm.tolist() == [[0, 700]]
    PIL.Image.fromarray(GREY).save(tmp_path / "photo.png")
    with pytest.raises(InputError, match="not a depth map"):
        read_depth(tmp_path / "photo.png")


def encoded(form):
    content = io.BytesIO()
    PIL.Image.fromarray(GREY).save(content, form)
    return bytearray(content.getvalue())


@pytest.mark.parametrize("form", ["JPEG", "PNG", "TIFF", "BMP"])
def test_a_cut_off_picture_is_refused(tmp_path, form):
    content = encoded(form)
    (tmp_path / "a").write_bytes(content[: len(content) * 2 // 3])
    with pytest.raises(InputError, match="cut off"):
        read_image(tmp_path / "a")


@pytest.mark.parametrize("form", ["JPEG", "PNG", "TIFF", "BMP"])
@given(place=st.integers(0, 70), byte=st.integers(0, 255))
def test_a_damaged_header_is_read_soundly_or_refused(tmp_path_factory, form, place, byte):
    content, path = encoded(form), tmp_path_factory.getbasetemp() / "damaged"
    content[place] = byte
    path.write_bytes(content)
    with contextlib.suppress(InputError):
        assert read_image(path).pixels.dtype == np.uint8
