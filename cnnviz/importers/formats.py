"""Model files that cnnviz does not open: what each one is, and the lines that convert it."""

from collections.abc import Sequence

from cnnviz.errors import CnnvizError

_UNSAFE = "Opening it could run code, so cnnviz does not. If you trust it, these two lines convert it"
_EXAMPLE = "given a batch of its pictures as `example`"
_WHOLE = (
    f"It is a whole pickled model. {_UNSAFE}, {_EXAMPLE}:\n"
    "model = {loading}\n"
    'cnnviz.from_torch(model, example).save("model.safetensors")'
)
WHOLE_MODEL = _WHOLE.format(loading='torch.load("FILE", map_location="cpu", weights_only=False)')
PLAIN_PICKLE = _WHOLE.format(loading='pickle.load(open("FILE", "rb"))')
TORCHSCRIPT = (
    f"It is TorchScript. {_UNSAFE}, {_EXAMPLE}:\n"
    'model = torch.jit.load("FILE", map_location="cpu").eval()\n'
    'torch.onnx.export(model, (example,), "model.onnx", dynamo=False)'
)
EXPORTED = (
    f"It is a program from torch.export. {_UNSAFE}:\n"
    'program = torch.export.load("FILE")\n'
    'torch.onnx.export(program, f="model.onnx")'
)
KERAS = (
    "It is in Keras's own format. After `pip install tf2onnx`, these lines convert it. If it holds only "
    "weights, build the model and call its load_weights in place of the first:\n"
    'model = keras.models.load_model("FILE", compile=False)\n'
    "model(keras.ops.zeros([size or 1 for size in model.input_shape]))  # export needs one call first\n"
    'model.export("model.onnx", format="onnx")'
)
TFLITE = (
    "It is a TensorFlow Lite model. After `pip install tensorflow tf2onnx`, this command converts it, "
    "unless it is quantized:\n"
    'python -m tf2onnx.convert --tflite "FILE" --output model.onnx'
)
TENSORFLOW_JS = (
    "It is a TensorFlow.js model, which cnnviz does not read. Bring the Keras model that it was made from."
)
SAVED_MODEL = (
    "It is part of a TensorFlow SavedModel. After `pip install tensorflow tf2onnx`, run this in its folder:\n"
    "python -m tf2onnx.convert --saved-model . --output model.onnx"
)
UNKNOWN = "It is not a cnnviz model, an ONNX file, a state dict or a checkpoint."
START_BYTES = 2**16


def refuse_by_start(start: bytes) -> None:
    """From a file's first `START_BYTES`."""
    if start.startswith(b"\x89HDF"):
        raise CnnvizError(KERAS)
    if start[4:8] == b"TFL3":
        raise CnnvizError(TFLITE)
    if start.startswith(b"\x08\x01\x12") and b"serve" in start:
        raise CnnvizError(SAVED_MODEL)
    if start.startswith(b"version "):
        raise CnnvizError("It is only Git LFS's pointer to a model. Download the file itself.")
    if start.lstrip().startswith(b"{") and (b'"modelTopology"' in start or b'"weightsManifest"' in start):
        raise CnnvizError(TENSORFLOW_JS)


def refuse_by_contents(paths: Sequence[str]) -> None:
    """From the names in a zip."""
    names = {path.rpartition("/")[2] for path in paths}
    if "constants.pkl" in names:
        raise CnnvizError(TORCHSCRIPT)
    if names & {"archive_format", "serialized_exported_program.json"}:
        raise CnnvizError(EXPORTED)
    if "model.weights.h5" in paths:
        raise CnnvizError(KERAS)
    if "model.json" in names and any(name.endswith(".bin") for name in names):
        raise CnnvizError(TENSORFLOW_JS)
    if any(name.endswith(".tflite") for name in names):
        raise CnnvizError("It is a zip with a TensorFlow Lite model inside. Unzip it first.")


def advice_for(message: str, file_name: str) -> str:
    """A refusal, with the file's own name in its lines of code. Quotes and shell signs are left out."""
    is_plain = all(character.isalnum() or character in " ._-()+,/:" for character in file_name)
    return message.replace('"FILE"', f'"{file_name}"') if is_plain else message
