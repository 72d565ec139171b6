"""Small ONNX files with the inputs and outputs of the published LaMa and MI-GAN.

Each fills its hole with the mean of the known pixels, so a wrong mask, range or channel order shows at once.
"""

import onnx
from onnx import parser

HEAD = '<ir_version: 8, opset_import: ["" : 17]>'
# From `paint`, which is blank in the hole, and `known`.
MEAN = """
    total = ReduceMean <axes = [2, 3]> (paint)
    share = ReduceMean <axes = [2, 3]> (known)
    mean = Div (total, share)
    hole = Sub (one, known)
"""
BLEND = "fill = Mul (mean, hole) \n mixed = Add (fill, paint)"


def lama(side=512, white=255, names=("image", "mask"), known="Sub (one, {mask})", more=""):
    image, mask = names
    return f"""{HEAD} lama (float[batch, 3, {side}, {side}] {image}, float[batch, 1, {side}, {side}] {mask})
        => (float[batch, 3, ?, ?] output) <float one = {{1}}, float white = {{{white}}}> {{
        known = {known.format(mask=mask)}
        paint = Mul ({image}, known) {MEAN} {BLEND}
        {more or "output = Mul (mixed, white)"}
    }}"""


def migan(side=256):
    """The generator alone, which draws the whole picture."""
    return f"""{HEAD} migan (float[1, 4, {side}, {side}] x) => (float[1, 3, {side}, {side}] y)
        <float one = {{1}}, float half = {{0.5}}, int64[2] parts = {{1, 3}}> {{
        centred, paint = Split <axis = 1> (x, parts)
        known = Add (centred, half) {MEAN}
        all = Add (hole, known)
        y = Mul (mean, all)
    }}"""


def pipeline():
    """Like the published one, it lets the input show through 3 px into the hole."""
    return f"""{HEAD} pipeline (uint8[batch, 3, height, width] image, uint8[batch, 1, height, width] mask)
        => (uint8[?, ?, ?, ?] result) <float one = {{1}}, float white = {{255}}> {{
        levels = Cast <to = 1> (image)
        given = Cast <to = 1> (mask)
        known = Div (given, white)
        paint = Mul (levels, known) {MEAN}
        grown = MaxPool <kernel_shape = [3, 3], pads = [1, 1, 1, 1]> (known)
        soft = AveragePool <kernel_shape = [5, 5], pads = [2, 2, 2, 2]> (grown)
        rest = Sub (one, soft)
        kept = Mul (levels, soft)
        fill = Mul (mean, rest)
        mixed = Add (kept, fill)
        rounded = Round (mixed)
        result = Cast <to = 2> (rounded)
    }}"""


def write(path, model):
    path.write_bytes((parser.parse_model(model) if isinstance(model, str) else model).SerializeToString())
    return path


def parsed(text) -> onnx.ModelProto:
    return parser.parse_model(text)
