"""What every network here has in common."""

from torch import nn

from rasterleak.denoise.model import ModelDescription


class Network(nn.Module):
    """Maps batch × planes × lines × columns to planes on the same grid.

    Its `architecture` is its name and the keywords that build it again. Its last layer is `head`.
    """

    description: ModelDescription
