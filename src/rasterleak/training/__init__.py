"""Networks, training data, the training loop and export. Only this imports PyTorch."""

from importlib.util import find_spec

from rasterleak.errors import MissingDependencyError

if not all(map(find_spec, ("torch", "onnx", "onnxscript", "safetensors"))):
    raise MissingDependencyError(
        "training needs the train extra. In rasterleak's folder, run: pip install '.[train]' "
        "(with no GPU, first: pip install torch --index-url https://download.pytorch.org/whl/cpu)"
    )
