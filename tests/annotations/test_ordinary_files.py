"""Every ordinary photograph and mask, judged by other decoders than the site's."""

import io
import struct

import numpy as np
import pytest
import tifffile
from django.core.management import CommandError, call_command
from PIL import Image, ImageDraw, ImageFilter

from annotations.imaging.arrays import read_mask_array, read_srgb
from annotations.imaging.colour import from_picture, to_picture
from annotations.imaging.errors import ImageError
from annotations.imaging.files import measure, open_upright
from annotations.ingest import add_photograph
from tests.support.formats import as_seen, png_claiming, samples, write_uncommon
from tests.support.pictures import SHARED, crack, needs_shared, pixels_of, png, save, wall
from tests.support.work import body, paint, restore, work

FORMATS = SHARED / "data/formats"


def check(path, tmp_path, collection=None, curator=None):
    """Shown in its own colours; restored by the command, and by the site if one is given, with nothing else changed."""
    (before, profile, coding), shown = samples(path), read_srgb(path)
    # AVIF's decoders spread its chroma differently, which also shows pixel by pixel.
    lossy = path.suffix == ".avif"
    assert np.abs(shown - as_seen(path)).mean() < (1.5 if lossy else 0.7), path.name
    if min(before.shape[:2]) < 4:
        return
    mask = np.zeros(before.shape[:2], bool)
    mask[1:3, 1:4] = True
    out = tmp_path / ("out.tif" if coding or "tif" in path.suffix else "out.png")
    call_command("restore", path, save(tmp_path / "mask.png", mask), "-o", out, "--method", "telea", verbosity=0)
    results = [out]
    if collection:
        mural = add_photograph(collection, io.BytesIO(path.read_bytes()), path.name, None)
        work()
        tile = pixels_of(body(curator.get(f"/api/murals/{mural.pk}/tiles/{mural.top_level}/0/0/")))
        assert tile.mean((0, 1)) == pytest.approx(shown.mean((0, 1)), abs=3), path.name
        paint(curator, mural, mask)
        results.append(tmp_path / "download")
        results[1].write_bytes(body(curator.get(f"/api/restorations/{restore(curator, mural)['id']}/download/")))
    for result in results:
        after, kept, same_coding = samples(result)
        assert (after.dtype, kept, same_coding) == (before.dtype, profile, coding), path.name
        if not lossy:
            # libvips gives a YCbCr TIFF an opaque fourth band.
            assert np.array_equal(after[~mask][:, : before.shape[2]], before[~mask]), path.name
        assert np.array_equal(read_srgb(result)[~mask], shown[~mask]), path.name
        assert np.array_equal(after, samples(out)[0]), path.name


def test_uncommon_files_keep_their_colours_depth_and_samples(collection, curator, tmp_path):
    (folder := tmp_path / "files").mkdir()
    for path in write_uncommon(folder):
        check(path, tmp_path, collection, curator)


@needs_shared
def test_reference_files_keep_their_colours_depth_and_samples(collection, curator, tmp_path, request):
    """Through the site, and with the large files, under `--every-file`."""
    paths = [path for path in sorted(FORMATS.glob("*/*")) if path.parent.name != "icc"]
    assert len(paths) > 60
    for path in paths:
        if request.config.getoption("--every-file"):
            check(path, tmp_path, collection, curator)
        elif (header := measure(path)).width * header.height < 200_000 and not path.name.startswith("basi"):
            check(path, tmp_path)


def test_a_fill_in_a_lab_or_premultiplied_file_has_the_colour_around_it(tmp_path):
    (folder := tmp_path / "files").mkdir()
    for path in write_uncommon(folder):
        if path.stem in ("lab-8", "lab-16", "premultiplied"):
            mask = np.zeros(samples(path)[0].shape[:2], bool)
            mask[8:11, 10:13] = True
            out, masked = tmp_path / "out.tif", save(tmp_path / "mask.png", mask)
            call_command("restore", path, masked, "-o", out, "--method", "telea", verbosity=0)
            wanted = to_picture(open_upright(path))[mask].mean(0)
            assert to_picture(open_upright(out))[mask].mean(0) == pytest.approx(wanted, abs=0.04), path.name


@needs_shared
def test_a_fill_is_made_in_inks_whose_profile_has_no_way_back(tmp_path):
    profile = (FORMATS / "icc/CGATS001Compat-v2-micro.icc").read_bytes()
    Image.fromarray(wall(96, 64)).convert("CMYK").save(tmp_path / "inks.tif", icc_profile=profile)
    image = open_upright(tmp_path / "inks.tif")
    filled = image.insert(from_picture(to_picture(image), image), 0, 0)
    assert np.abs(to_picture(filled) - to_picture(image)).mean() * 255 < 1.5


def test_a_12_bit_jpeg_2000_is_not_black(tmp_path):
    # A codestream whose levels lie about its middle means the same at any depth that its header gives.
    Image.fromarray(np.full((32, 32), 32768 + 1000, np.uint16)).save(path := tmp_path / "scan.j2k")
    data = path.read_bytes()
    path.write_bytes(data[:42] + bytes([11]) + data[43:])
    assert read_srgb(path).mean() == pytest.approx((2048 + 1000) / 16, abs=1)


def test_a_tiff_with_large_layers_opens(tmp_path):
    tifffile.imwrite(tmp_path / "layers.tif", wall(), extratags=[(37724, 7, 51 * 2**20, bytes(51 * 2**20), True)])
    assert np.array_equal(read_srgb(tmp_path / "layers.tif"), wall())


def saved(kind, **options):
    Image.fromarray(wall(40, 30)).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def claiming(data, form, width, height):
    assert struct.pack(form, 40, 30) in data
    return data.replace(struct.pack(form, 40, 30), struct.pack(form, width, height))


@pytest.mark.parametrize(
    ("name", "data", "limit"),
    [
        ("a.png", png_claiming(70_000, 60_000), "4,000,000,000"),
        ("b.bmp", claiming(saved("BMP"), "<2I", 2_000_000, 30), "1,000,000"),
        ("a.bmp", claiming(saved("BMP"), "<2I", 40_000, 30_000), "1,000,000,000"),
        ("a.jp2", claiming(saved("JPEG2000"), ">2I", 40_000, 30_000), "1,000,000,000"),
        ("a.jpg", saved("JPEG", progressive=True).replace(b"\0\x1e\0\x28", b"\xea\x60\xea\x60"), "1,000,000,000"),
    ],
    ids=["png", "long", "bmp", "jp2", "progressive"],
)
def test_too_many_pixels_are_refused_from_the_header(tmp_path, name, data, limit):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(ImageError, match=f"{name} is .* px.* {limit} pixels"):
        open_upright(tmp_path / name)


@pytest.mark.parametrize("kind", ["TIFF", "BMP", "JPEG2000", "AVIF", "WEBP", "GIF", "PNG", "JPEG"])
def test_a_damaged_file_opens_or_is_refused_by_name(tmp_path, kind):
    rng, whole, path = np.random.default_rng(0), saved(kind), tmp_path / "wall.png"
    for attempt in range(25):
        data = bytearray(whole[: rng.integers(len(whole))] if attempt < 5 else whole)
        for place in rng.integers(min(len(data), 200), size=2):
            data[place] = rng.integers(256)
        path.write_bytes(data)
        try:
            header = measure(path)
            if header.width * header.height < 10**6:
                assert read_srgb(path).shape == (header.height, header.width, 3)
        except ImageError as error:
            assert str(error).startswith("wall.png ")


def test_a_folder_goes_on_past_its_bad_files_and_names_them(collection, tmp_path, capsys):
    save(tmp_path / "in/good.png", wall())
    (tmp_path / "in/caf\udce9.png").write_bytes(png(wall(seed=1)))
    for name, data in {"empty.tif": b"", "huge.png": png_claiming(70_000, 60_000), "raw.cr3": b"x"}.items():
        (tmp_path / "in" / name).write_bytes(data)
    with pytest.raises(CommandError, match=r"2 left out:\nempty.tif is not a readable.*\nhuge.png is 70000"):
        call_command("import_murals", tmp_path / "in", "--collection", collection.name)
    assert {mural.title for mural in collection.murals.all()} == {"good", "caf\ufffd"}
    assert "raw.cr3 is not an image" in capsys.readouterr().out


def drawn(scale):
    """How much of each pixel a loss with an island, and a crack, cover."""
    image = Image.new("L", (200 * scale, 150 * scale))
    pen = ImageDraw.Draw(image)
    pen.ellipse([side * scale for side in (20.3, 15.6, 70.2, 55.1)], 255)
    pen.ellipse([side * scale for side in (38.2, 30.4, 47.7, 39.1)], 0)
    pen.line([side * scale for side in (90.2, 120.3, 130.7, 100.1, 185.4, 135.2)], 255, 3 * scale)
    return np.asarray(image.reduce(scale))


MASK, COLUMNS = drawn(1) > 0, np.arange(200)
WHITE = MASK * np.uint8(255)


def paletted(indices, colours, **info):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(np.ravel(colours).tolist())
    image.info |= info
    return image


def via_jpeg(pixels, quality):
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(file)


def coloured(cover, colour):
    return (cover[..., None] / 255 * colour).round().astype(np.uint8)


TWO_COLOURS = np.where(COLUMNS[:, None] < 80, (0, 90, 0), (255, 0, 0))
PLAIN_FORMS = {
    "one-bit.png": MASK,
    "one-bit.tif": MASK,
    "one-bit.bmp": MASK,
    "zero-one.png": MASK.astype(np.uint8),
    "white.gif": WHITE,
    "sixteen-bit.png": MASK * np.uint16(65535),
    "sixteen-bit-zero-one.tif": MASK.astype(np.uint16),
    "palette.png": paletted(MASK, [(0, 0, 0), (128, 0, 0)]),
    "palette-clear.png": paletted(MASK, [(255, 255, 255), (0, 0, 0)], transparency=0),
    "three-labels.png": (MASK * (1 + COLUMNS % 3)).astype(np.uint8),
    "twenty-labels.png": (MASK * (1 + COLUMNS // 10)).astype(np.uint8),
    "spread-labels.png": (MASK * (12 + COLUMNS // 10 * 12)).astype(np.uint8),
    "red.png": coloured(WHITE, (255, 0, 0)),
    "two-colours.png": coloured(WHITE, TWO_COLOURS),
    "alpha-only.png": coloured(WHITE, (0, 0, 0, 255)),
    "half-clear.png": coloured(WHITE, (255, 0, 0, 100)),
    "opaque.png": np.dstack([WHITE, WHITE, WHITE, WHITE | 255]),
    "white.jpg": WHITE,
    "white.webp": WHITE,
    "red.jpg": coloured(WHITE, (255, 0, 0)),
    "green.jpg": coloured(WHITE, (0, 255, 0)),
    "blue.jpg": coloured(WHITE, (0, 0, 255)),
    "green-and-white.jpg": coloured(WHITE, np.where(COLUMNS[:, None] < 80, (0, 255, 0), 255)),
    "once-a-jpeg.png": via_jpeg(WHITE, 100),
    "once-a-poor-jpeg.png": via_jpeg(WHITE, 50),
}


@pytest.mark.parametrize("name", PLAIN_FORMS)
def test_every_plain_form_reads_as_the_clean_mask(tmp_path, name):
    form = PLAIN_FORMS[name]
    # Blue is so dark that the usual quality of 75 loses a few pixels of its edge for good.
    options = {"quality": 90} if name == "blue.jpg" else {}
    (Image.fromarray(form) if isinstance(form, np.ndarray) else form).save(tmp_path / name, **options)
    assert (read_mask_array(tmp_path / name, MASK.shape) != MASK).sum() == 0


@pytest.mark.parametrize("colour", [(255,), (0, 0, 200), (0, 0, 0, 255)], ids=["grey", "blue", "alpha"])
@pytest.mark.parametrize("softness", [2, 3, 4, 16, "feathered"])
def test_a_soft_edge_counts_where_it_covers_half_a_pixel(tmp_path, softness, colour):
    feathered = Image.fromarray(WHITE).filter(ImageFilter.GaussianBlur(1))
    cover = np.asarray(feathered) if softness == "feathered" else drawn(softness)
    found = read_mask_array(save(tmp_path / "soft.png", coloured(cover, colour).squeeze()), MASK.shape)
    assert found[cover > 129].all() and not found[cover < 126].any()


def test_a_dark_colour_with_soft_edges_counts_beside_a_bright_one(tmp_path):
    found = read_mask_array(save(tmp_path / "soft.png", coloured(cover := drawn(16), TWO_COLOURS)), MASK.shape)
    assert found[cover > 130].all() and not found[cover < 40].any()


def test_a_dark_colour_in_a_jpeg_counts_beside_white(tmp_path):
    pixels = coloured(WHITE, np.where(COLUMNS[:, None] < 80, 255, (0, 0, 255)))
    assert read_mask_array(save(tmp_path / "two.jpg", pixels), MASK.shape)[:, 80:][MASK[:, 80:]].mean() > 0.9


@pytest.mark.parametrize("name", ["wall.png", "wall.jpg"])
def test_a_photograph_is_no_mask(tmp_path, name):
    with pytest.raises(ImageError, match="looks like a photograph"):
        read_mask_array(save(tmp_path / name, wall() + crack()[..., None] * np.uint8(60)), MASK.shape)
