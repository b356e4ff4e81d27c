"""How the restorer is trained: on simulation, with a bench's pairs mixed in where there are any."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from rasterleak.frame import Frame
from rasterleak.progress import Progress
from rasterleak.simulate.lettering import Lettering
from rasterleak.training.frame_data import load_patches
from rasterleak.training.loop import Batches, Job, batched
from rasterleak.training.paired import Sample, paired_crops, screen_ink
from rasterleak.training.restorer import restorer_loss
from rasterleak.training.settings import Plan, Settings
from rasterleak.training.simulated import simulated_crops

_BATCH_SIZE = 24
_RATE = 0.006
_MOST_PICTURES = 400


def restorer_plan(name: str, settings: Settings, progress: Progress) -> Plan:
    iq = name == "iq-restorer"
    settings.allow(name, *([] if iq else ["pairs"]))  # a data set's patches are grey
    patches = load_patches(settings, progress) if settings.pairs else None
    sources = patches.sources if patches else []
    pictures = (source.load() for source in sources[:: len(sources) // _MOST_PICTURES + 1])
    samples = [Sample.of(Frame.from_array(a), screen_ink(b)) for a, b in pictures]

    def job() -> Job:
        network = settings.network("restorer")
        return Job(
            network,
            settings.optimisers(network, rate=_RATE),
            lambda rng: restorer_batches(rng, settings.lettering, samples, _BATCH_SIZE, iq=iq),
            restorer_loss,
            settings.identity(network, patches.files if patches else ()),
        )

    if patches is None:
        return Plan([job])
    return Plan([job], f"simulation and {len(samples)} pictures of one bench", notes=patches.notes)


def restorer_batches(
    rng: np.random.Generator,
    lettering: Lettering,
    samples: Sequence[Sample],
    size: int,
    *,
    iq: bool,
) -> Batches:
    """Half of each batch stays simulated, or the network would learn a few screens by heart."""
    crops = simulated_crops(rng, lettering, iq=iq)
    if samples:
        crops = itertools.chain.from_iterable(zip(paired_crops(rng, samples), crops, strict=True))
    return batched(crops, size)
