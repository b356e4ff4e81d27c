"""Denoisers, the ONNX runner and the shipped weights."""
