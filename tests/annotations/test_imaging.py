import numpy as np
import pytest
import pyvips
from PIL import Image, ImageOps

from annotations.imaging.arrays import read_srgb
from annotations.imaging.colour import from_picture, to_array, to_picture, to_srgb
from annotations.imaging.errors import ImageError
from annotations.imaging.files import open_upright, write_pyramid
from annotations.imaging.pyramid import has_tile, open_level, tile_jpeg, top_level
from tests.support.pictures import pixels_of, save, wall


@pytest.mark.parametrize("suffix", ["jpg", "tif", "png"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_the_working_copy_is_upright_for_every_orientation(tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(wall(60, 40)).save(path := tmp_path / f"wall.{suffix}", exif=exif)
    write_pyramid(open_upright(path), tmp_path / "working.tif")
    upright = np.asarray(ImageOps.exif_transpose(Image.open(path)))
    # Pillow would turn the working copy again if the tag had stayed.
    assert np.abs(pixels_of(tmp_path / "working.tif").astype(int) - upright).max() <= 2


@pytest.mark.parametrize("size", [(1, 1), (512, 512), (513, 40), (1025, 1027), (2049, 3), (3, 2100), (1500, 1)])
def test_every_promised_tile_exists(tmp_path, size):
    write_pyramid(open_upright(save(tmp_path / "wall.png", wall(*size))), copy := tmp_path / "working.tif")
    assert open_level(copy).get("n-pages") == top_level(*size) + 1
    for level in range(top_level(*size) + 1):
        tiles = [(c, r) for c in range(6) for r in range(6) if has_tile(*size, level, (c, r))]
        shapes = [pixels_of(tile_jpeg(copy, level, cell)).shape for cell in tiles]
        assert sum(height * width for height, width, _ in shapes) == (size[0] >> level) * (size[1] >> level)


def test_tiles_are_converted_to_srgb(tmp_path):
    colour = pyvips.Image.new_from_array(np.full((8, 8, 3), (200, 40, 60), np.uint8), interpretation="srgb")
    wide = colour.icc_transform("p3", input_profile="srgb", depth=16)
    wide.tiffsave(str(tmp_path / "wide.tif"))
    assert abs(to_array(wide)[0, 0, 1] / 257 - 40) > 10
    write_pyramid(open_upright(tmp_path / "wide.tif"), tmp_path / "working.tif")
    assert pixels_of(tile_jpeg(tmp_path / "working.tif", 0, (0, 0)))[4, 4] == pytest.approx([200, 40, 60], abs=3)


@pytest.mark.parametrize("space", ["srgb", "rgb16", "b-w", "grey16", "cmyk", "labs"])
def test_a_fill_returns_to_the_colour_space_that_it_came_from(space):
    image = pyvips.Image.new_from_array(wall(40, 30) // 2 + 70, interpretation="srgb").colourspace(space)
    back = from_picture(to_picture(image), image)
    assert (back.format, back.bands, back.interpretation) == (image.format, image.bands, image.interpretation)
    if space in ("cmyk", "labs"):
        assert (to_srgb(back.colourspace("srgb")) - to_srgb(image.colourspace("srgb"))).abs().avg() < 2
    else:
        assert np.array_equal(to_array(back), to_array(image))


def test_a_name_with_brackets_is_only_a_name(tmp_path):
    assert np.array_equal(read_srgb(save(tmp_path / "wall[1] 北壁.png", wall())), wall())


def test_a_file_cut_short_is_refused_by_name(tmp_path):
    whole = save(tmp_path / "wall.jpg", wall(600, 600)).read_bytes()
    (tmp_path / "short.jpg").write_bytes(whole[: len(whole) // 2])
    with pytest.raises(ImageError, match=r"short\.jpg is damaged or cut short"):
        read_srgb(tmp_path / "short.jpg")
