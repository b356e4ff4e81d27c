"""Networks, training data, the training loop and export. Only this imports PyTorch."""
