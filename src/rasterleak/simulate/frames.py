"""From a screen straight to a frame, without going through samples."""

from __future__ import annotations

import numpy as np

from rasterleak.frame import Frame
from rasterleak.modes import VideoMode
from rasterleak.simulate.channel import Channel, propagate, random_channel
from rasterleak.simulate.links import Link, emit, random_link
from rasterleak.simulate.receiver import Receiver, random_receiver, receive


def simulate_frame(
    screen: np.ndarray,
    *,
    rng: np.random.Generator,
    link: Link | None = None,
    channel: Channel | None = None,
    receiver: Receiver | None = None,
    mode: VideoMode | None = None,
) -> Frame:
    """A frame of an RGB uint8 screen. Each stage that is not given is drawn at random.

    The frame is on the screen's grid; with a mode, it is the whole raster with its blanking.
    """
    link = link or random_link(rng, "vga" if rng.random() < 0.2 else "tmds")
    sloped_share = 0.65 if link.bit_weights is None else 0.15
    channel = channel or random_channel(rng, sloped=rng.random() < sloped_share)
    arriving = propagate(emit(screen, link, mode), channel)
    return receive(arriving, receiver or random_receiver(rng), rng)
