"""Core ML models for the tests: packages that coremltools writes, and compiled bundles.

Apple's compiler runs only on macOS, so a bundle's two descriptions are written out here, in its
layout. All describe one model: a fixed input, and two that are enumerated or ranged.
"""

import json

from exports import cached

STRING = "tensor<string, []>"
DEFAULTS = f"tuple<{STRING}, dict<{STRING}, tensor<int32, [?]>>>"
RANGES = f"tuple<{STRING}, dict<{STRING}, list<tensor<int32, [2]>, ?>>>"
CHOICES = f"tuple<{STRING}, dict<{STRING}, dict<{STRING}, tensor<int32, [?]>>>>"


def write_packages(folder):
    import coremltools as ct
    import numpy as np
    from coremltools.converters.mil import Builder, get_new_symbol
    from coremltools.converters.mil.mil import types

    def convert(name, program, inputs, **options):
        options.setdefault("minimum_deployment_target", ct.target.iOS18)
        ct.convert(program, inputs=inputs, skip_model_load=True, **options).save(str(folder / name))

    def text_model(name, shape):
        size = get_new_symbol()
        specs = [Builder.TensorSpec((1, size), dtype=types.int32) for _ in range(2)]

        @Builder.program(
            [*specs, Builder.TensorSpec((1, 4), dtype=types.fp16)], opset_version=ct.target.iOS18
        )
        def program(tokens, mask, style):
            kept = Builder.cast(x=Builder.mul(x=tokens, y=mask), dtype="fp32")
            return Builder.add(x=kept, y=1.0, name="hidden"), Builder.tanh(x=style, name="gain")

        ids = [
            ct.TensorType(name=each, shape=shape(), dtype=np.int32) for each in ("tokens", "mask")
        ]
        convert(name, program, [*ids, ct.TensorType(name="style", shape=(1, 4), dtype=np.float16)])

    text_model("enumerated.mlpackage", lambda: ct.EnumeratedShapes([(1, 25), (1, 57), (1, 100)]))
    text_model("ranged.mlpackage", lambda: ct.Shape((1, ct.RangeDim(1, 512, default=57))))

    @Builder.program([Builder.TensorSpec((1, 3, 6, 8))])
    def picture(image):
        return Builder.relu(x=image, name="bright")

    image = [ct.ImageType(name="image", shape=(1, 3, 6, 8))]
    convert(
        "image.mlmodel", picture, image, convert_to="neuralnetwork", minimum_deployment_target=None
    )


def packages():
    return cached("coreml-packages", write_packages)


def array(name, kind, shape, **more):
    sizes = " × ".join(map(str, shape))
    return {
        "hasShapeFlexibility": str(int(bool(more))),
        "isOptional": "0",
        "dataType": kind,
        "formattedType": f"MultiArray ({kind} {sizes})",
        "shortDescription": "",
        "shape": json.dumps(shape),
        "name": name,
        "type": "MultiArray",
        **{key: json.dumps(value) for key, value in more.items()},
    }


def metadata(flexible):
    more = {
        "enumerated": {"enumeratedShapes": [[1, 25], [1, 57], [1, 100]]},
        "ranged": {"shapeRange": [[1, 1], [1, 512]]},
    }[flexible]
    inputs = [array(name, "Int32", [1, 25], **more) for name in ("tokens", "mask")]
    model = {
        "metadataOutputVersion": "3.0",
        "outputSchema": [array("hidden", "Float16", []), array("gain", "Float16", [1, 4])],
        "modelType": {"name": "MLModelType_mlProgram"},
        "stateSchema": [],
        "inputSchema": [*inputs, array("style", "Float16", [1, 4])],
        "method": "predict",
    }
    return json.dumps([model], indent=2, separators=(",", " : "), ensure_ascii=False)


def program(flexible):
    def both(value):
        return f'{{{{"mask", {value}}}, {{"tokens", {value}}}}}'

    choices = ", ".join(f'{{"{size:08x}", {both([1, size])}}}' for size in (57, 100, 25))
    kind, value = {
        "enumerated": (CHOICES, f'("EnumeratedShapes", {{{choices}}})'),
        "ranged": (RANGES, f'("RangeDims", {both([[1, 1], [1, 512]])})'),
    }[flexible]
    inputs = "tensor<int32, [1, ?]> tokens, tensor<int32, [1, ?]> mask, tensor<fp16, [1, 4]> style"
    flexibility = f'tuple<{DEFAULTS}, {kind}>((("DefaultShapes", {both([1, 25])}), {value}))'
    return f"""program(1.0)
[buildInfo = dict<{STRING}, {STRING}>({{{{"coremltools-version", "9.0"}}}})]
{{
    func main<ios17>({inputs}) [FlexibleShapeInformation = {flexibility}] {{
            tensor<int32, [1, ?]> kept = mul(x = tokens, y = mask)[name = {STRING}("kept")];
            {STRING} kind = const()[name = {STRING}("kind"), val = {STRING}("fp16")];
            tensor<fp16, [1, ?]> hidden = cast(dtype = kind, x = kept)[name = {STRING}("hidden")];
            tensor<fp16, [1, 4]> gain = tanh(x = style)[name = {STRING}("gain")];
        }} -> (hidden, gain);
}}
"""


def compiled(path, flexible="ranged", files=("metadata.json", "model.mil")):
    (path / "weights").mkdir(parents=True)
    (path / "coremldata.bin").write_bytes(bytes(8))
    texts = {"metadata.json": metadata(flexible), "model.mil": program(flexible)}
    for name in files:
        (path / name).write_text(texts[name])
    return path
