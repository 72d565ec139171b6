import numpy as np
import onnx
import pytest
from onnx import helper

from inpaint_app.engine.methods.foreign import WeightsError, inspect
from inpaint_app.engine.methods.plugin import Plugin
from tests.inpaint_app.tuning.onnx_models import lama, migan, parsed, pipeline, write
from tests.support.pictures import crack, wall
from tests.support.restoring import restored

PUBLISHED = {
    "Carve's and OpenCV's LaMa": (lama(), "LaMa", 512),
    "LaMa of any size, to 1, with other names": (lama("side", 1, ("l_image_", "l_mask_")), "LaMa", 512),
    "MI-GAN": (migan(), "MI-GAN", 256),
    "MI-GAN pipeline": (pipeline(), "MI-GAN pipeline", 512),
}
GREEN = np.array([40, 200, 110])


@pytest.mark.parametrize("name", PUBLISHED)
def test_each_published_layout_gets_its_own_mask_range_and_size(name, tmp_path):
    text, layout, side = PUBLISHED[name]
    kind, facts = inspect(path := write(tmp_path / "model", text))
    assert (kind, facts["layout"], facts["side"]) == ("onnx", layout, side)
    plugin = Plugin(path)
    for width, height in ((30, 20), (700, 560)):
        mask = crack(width, height) | np.eye(height, width, dtype=bool)
        mask[100:400, 150:450] = True
        assert np.abs(restored(np.where(mask[..., None], 255, GREEN), mask, plugin) - GREEN).max() < 1


def test_the_pipelines_feathered_rim_lies_outside_the_hole(tmp_path):
    mask = np.zeros((150, 200), bool)
    mask[40:90, 60:120] = True
    out = restored(wall(), mask, Plugin(write(tmp_path / "model", pipeline())))
    assert np.ptp(out[mask], axis=0).max() < 1 and np.abs(out - wall())[~mask].max() < 0.01


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (lama(known="Identity ({mask})"), "did not fill a small hole"),
        (lama(64), "square of 256"),
        (lama(more="output = Identity (mean)"), "should be a picture"),
        (lama(more="none = Sub (one, one) \n output = Div (mixed, none)"), "not finite"),
        (
            lama().replace("batch, 3, 512, 512] image", "batch, 512, 512, 3] image").replace("Mul (image", "Mul (mask"),
            "It takes",
        ),
        (lama(more="output = Wish (mixed)"), "cannot load it"),
        (lama(more="output = com.microsoft.Gelu (mixed)"), "not standard ONNX"),
        (
            lama(
                more="""shape = Constant <value_ints = [40000, 40000]> ()
                vast = ConstantOfShape (shape) \n sum = ReduceSum (vast) \n output = Add (mixed, sum)"""
            ),
            "cannot run it",
        ),
    ],
    ids=["inverted", "small", "shape", "infinite", "inputs", "unknown", "contrib", "vast"],
)
def test_another_model_is_refused_with_its_cause(text, cause, tmp_path):
    with pytest.raises(WeightsError, match=cause):
        inspect(write(tmp_path / "model", text))


@pytest.mark.parametrize("place", ["initializer", "constant", "subgraph"])
def test_no_other_file_is_read(place, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "beside").write_bytes(np.float32(255).tobytes())
    tensor = onnx.TensorProto(name="outer", data_type=onnx.TensorProto.FLOAT, data_location=onnx.TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value="beside")
    model = parsed(lama(more="output = Mul (mixed, outer)"))
    node = helper.make_node("Constant", [], ["outer"], value=tensor)
    if place == "initializer":
        model.graph.initializer.append(tensor)
    elif place == "constant":
        model.graph.node.insert(0, node)
    else:
        branch = helper.make_graph([node], "branch", [], [])
        model.graph.node.insert(0, helper.make_node("If", ["one"], ["outer"], then_branch=branch, else_branch=branch))
    with pytest.raises(WeightsError, match="other files"):
        inspect(write(tmp_path / "model", model))


def test_a_model_that_never_ends_can_be_cancelled(tmp_path):
    endless = """go = Constant <value = bool {1}> ()
        output = Loop ("", go, mixed) <body = again (int64 count, bool before, float[?, ?, ?, ?] state)
            => (bool after, float[?, ?, ?, ?] next) { after = Identity (before) \n next = Neg (state) }>"""
    calls = []

    def progress(share):
        calls.append(share)
        if len(calls) == 2:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        inspect(write(tmp_path / "model", lama(more=endless)), progress)
