"""Show what can be read from a recording of a display's emissions."""

import os

# ONNX Runtime reports usage by default, and nothing may leave a lab's machine.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def __getattr__(name):

    if name == "train":
        from rasterleak.training.train import train
        return train
    raise AttributeError(name)
