"""Show what can be read from a recording of a display's emissions.

Each name that `__init__.pyi` lists is imported when it is first used.
"""

import os

import lazy_loader

# ONNX Runtime reports usage by default, and nothing may leave a lab's machine.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
