"""`run --images`: the tensors that a model really gets, against Pillow, transformers and timm."""

import json
import struct
import zlib
from pathlib import Path

import models
import numpy as np
import pytest
from onnx import TensorProto
from PIL import Image, ImageOps
from support import BRIEF, measure, refusal

FREE = ("batch", 3, "height", "width")
AS_THEY_ARE = {"do_resize": False, "do_rescale": False, "do_normalize": False}
# Pillow's pixels are matched exactly, and the rest is the rounding of float32.
TOLERANCE = 1e-5


def picture(width=61, height=43, seed=0):
    """Noise, in which a pixel out of place shows."""
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (height, width, 3), "u1"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pictures").mkdir()
    models.unary("model.onnx", "Identity", FREE)


def configure(settings, name="preprocessor_config.json"):
    Path(name).write_text(json.dumps(settings))


def run(*args):
    return measure("model.onnx", "--images", "pictures", *BRIEF, *args)["cases"][0]


def tensors(*args):
    case = run("--save-inputs", "in", *args)
    files = sorted(Path("in").rglob("x.npy"), key=lambda path: (len(str(path)), path))
    return [np.load(path) for path in files], case


def opened():
    paths = sorted(path for path in Path("pictures").rglob("*") if path.is_file())
    return {path: ImageOps.exif_transpose(Image.open(path)).convert("RGB") for path in paths}


@pytest.mark.filterwarnings("ignore:Palette images")
def test_every_kind_of_picture_is_decoded_as_pillow_does():
    configure(AS_THEY_ARE)
    clear = picture().convert("RGBA")
    clear.putalpha(picture(seed=1).convert("L"))
    inked = Image.merge("CMYK", clear.split())
    for mode in "1", "L", "LA", "P", "RGB", "RGBA":
        clear.convert(mode).save(f"pictures/{mode}.png")
    picture().quantize(9).save("pictures/few.png", transparency=2, bits=4)
    for image in inked, picture(), picture().convert("L"):
        image.save(f"pictures/{image.mode}.jpg")
    picture().save("pictures/progressive.JPEG", progressive=True, subsampling=0)
    picture().save("pictures/misnamed.jpg", "png")
    clear.save("pictures/lossy.webp")
    clear.save("pictures/exact.webp", lossless=True)
    picture().save("pictures/moving.webp", save_all=True, append_images=[picture(seed=2)])
    Path("pictures/turned").mkdir()
    for orientation in range(10):
        exif = Image.Exif()
        exif[0x0112] = orientation
        for ending in "jpg", "png", "webp":
            picture().save(f"pictures/turned/{orientation}.{ending}", exif=exif)
    expected = opened()
    Path("pictures/labels.txt").write_text("no picture")
    for ours, (path, theirs) in zip(tensors()[0], expected.items(), strict=True):
        assert np.array_equal(ours[0].transpose(1, 2, 0), theirs), path


def test_16_bits_are_scaled_and_not_clipped():
    configure(AS_THEY_ARE)
    levels = np.arange(0, 65536, 4096, "u2").reshape(4, 4)
    Image.fromarray(levels).save("pictures/deep.png")
    assert np.array_equal(tensors()[0][0][0], [levels >> 8] * 3)


def scatter():
    for i, size in enumerate([(61, 43), (43, 62), (200, 31), (17, 19), (40, 40), (333, 500)]):
        picture(*size, seed=i).save(f"pictures/{i}.png")


def check(expected, *args):
    given, case = tensors(*args)
    for ours, theirs in zip(given, expected, strict=True):
        np.testing.assert_allclose(ours[0], theirs, atol=TOLERANCE, rtol=0)
    return [warning["code"] for warning in case["warnings"]]


COLOURS = {"image_mean": [0.4, 0.5, 0.6], "image_std": [0.2, 0.3, 0.25]}
CROPPED = {"size": 40, "crop_size": 33, **COLOURS}
PROCESSORS = [
    ("ViT", {"size": 32, **COLOURS}),
    ("ViT", {"size": {"height": 24, "width": 50}, "resample": 1, **COLOURS}),
    ("ViT", {"size": 32, "resample": 0, "rescale_factor": 0.01, "do_normalize": False}),
    *((name, {"size": {"height": 32, "width": 32}, **COLOURS}) for name in ("Siglip", "Blip")),
    *((name, {"size": 32, **COLOURS}) for name in ("Segformer", "Beit", "ConvNext")),
    *((name, CROPPED) for name in ("DeiT", "CLIP", "Bit", "MobileNetV1", "MobileNetV2")),
    ("CLIP", CROPPED | {"size": 20}),
    ("ConvNext", {"size": {"shortest_edge": 384}, "crop_pct": 0.9, **COLOURS}),
    ("MobileViT", {"size": 40, "crop_size": 33, "do_resize": True}),
    ("Detr", {"size": {"shortest_edge": 40, "longest_edge": 67}, **COLOURS}),
]


@pytest.mark.slow
@pytest.mark.parametrize("name, settings", PROCESSORS)
def test_pictures_are_prepared_as_transformers_does(name, settings):
    import transformers

    scatter()
    configure({"image_processor_type": f"{name}ImageProcessor", **settings})
    processor = getattr(transformers, f"{name}ImageProcessorPil").from_pretrained(".")
    expected = [processor(image)["pixel_values"][0] for image in opened().values()]
    assert "preprocessing_assumed" not in check(expected)


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"interpolation": "bicubic", "crop_pct": 0.95, "crop_mode": "center"},
        {"interpolation": "bilinear", "crop_pct": 0.875, "crop_mode": "squash"},
    ],
)
def test_pictures_are_prepared_as_timm_does(settings):
    from timm.data import create_transform

    scatter()
    settings = {"input_size": [3, 32, 32], "mean": [0.4, 0.5, 0.6], "std": [0.2] * 3, **settings}
    configure({"architecture": "resnet18", "pretrained_cfg": settings}, "config.json")
    check(map(create_transform(**settings), opened().values()))


@pytest.mark.slow
def test_without_a_configuration_they_are_prepared_as_torchvision_does_with_a_warning():
    from torchvision.models import ResNet18_Weights

    scatter()
    expected = map(ResNet18_Weights.IMAGENET1K_V1.transforms(), opened().values())
    assert "preprocessing_assumed" in check(expected)


def test_bytes_with_channels_last_and_grey_inputs():
    picture().save("pictures/a.png")
    configure({"size": 16, **COLOURS}, "elsewhere.json")
    small = picture().resize((16, 16), Image.BILINEAR)
    models.unary("model.onnx", "Identity", (1, 16, 16, 3), TensorProto.UINT8)
    check([small], "--metadata", "elsewhere.json")
    models.unary("model.onnx", "Identity", (1, 1, 16, 16))
    check([[(np.array(small.convert("L")) / 255 - 0.4) / 0.2]], "--metadata", "elsewhere.json")


def test_a_batch_holds_different_pictures_and_only_a_sample_is_timed():
    configure({"size": 4, "do_resize": True, "do_normalize": False, "do_rescale": False})
    for i in range(30):
        Image.new("RGB", (9, 9), (i, 0, 0)).save(f"pictures/{i:02}.png")
    batches = [batch[:, 0, 0, 0].tolist() for batch in tensors("--batch-size", 12)[0]]
    assert batches == [list(range(first, first + 12)) for first in (0, 12, 18)]
    assert run("--batch-size", 2)["images"] == {"count": 30, "timed": 8}


def huge_png(side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    chunk = struct.pack(">I", 13) + header + struct.pack(">I", zlib.crc32(header))
    return b"\x89PNG\r\n\x1a\n" + chunk + b"\0\0\0\1IDAT"


def test_a_bad_picture_is_named():
    path = Path("pictures/bad.jpg")
    contents = [(b"", "is not JPEG"), (b"GIF89a", "is not JPEG"), (huge_png(60000), "the limit")]
    for kind in "jpeg", "png", "webp":
        picture().save(path, kind)
        contents.append((path.read_bytes()[:-200], "cannot be decoded"))
    for content, words in contents:
        path.write_bytes(content)
        message = refusal("model.onnx", "--images", "pictures")
        assert "pictures/bad.jpg: " in message and words in message


def test_bad_requests_are_refused():
    args = ("model.onnx", "--images", "pictures")
    assert "holds no JPEG" in refusal(*args)
    scatter()
    configure(AS_THEY_ARE)
    assert "use --batch-size 1" in refusal(*args, "--batch-size", 2)
    assert "61x43, which is not the size" in refusal(*args, "--dim", "height=32")
    assert "both give" in refusal(*args, "--inputs", "a.npz")
    for settings, words in ({"size": 0}, '"size"'), ({"size": 8, "image_std": 0}, '"image_std"'):
        configure(COLOURS | settings)
        assert f"preprocessor_config.json: {words}" in refusal(*args)
    models.unary("model.onnx")
    assert "no input for pictures" in refusal(*args)
