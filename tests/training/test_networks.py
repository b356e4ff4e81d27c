import numpy as np
import pytest
import torch
from torch import nn

import rasterleak
from rasterleak.training import winograd
from rasterleak.training.fourier import LongConv
from rasterleak.training.frame_networks import Autoencoder, UNet
from rasterleak.training.losses import ssim_loss
from rasterleak.training.trace_networks import DnCNN, DnCNNS, SDnCNN, SKConv1d


@pytest.mark.parametrize(
    ("make", "shape"),
    [
        (lambda: winograd.Conv3x3(32, 64), (2, 32, 8, 12)),
        (lambda: LongConv(4, 3, bias=False), (2, 4, 1, 131)),
    ],
)
def test_a_fast_convolution_has_the_results_and_gradients_of_pytorchs(make, shape, monkeypatch):
    monkeypatch.setattr(winograd, "_PAYS", True)
    torch.manual_seed(0)
    layer, x = make(), torch.randn(shape, requires_grad=True)
    fast, plain = layer(x), nn.Conv2d.forward(layer, x)
    assert type(fast.grad_fn) is not type(plain.grad_fn)
    weights = torch.randn_like(plain)
    results = [
        (y, *torch.autograd.grad(y, [x, *layer.parameters()], weights)) for y in (fast, plain)
    ]
    torch.testing.assert_close(*results, atol=1e-3, rtol=1e-3)


def test_the_ssim_loss_is_one_less_the_score(page, leak):
    frame, screen = rasterleak.render(leak(page)), page[..., 0] / np.float32(255)
    loss = ssim_loss(torch.from_numpy(frame), torch.from_numpy(screen), 0)
    assert 1 - loss.item() == pytest.approx(rasterleak.ssim(frame, screen), abs=0.005)


@pytest.mark.parametrize("make", [UNet, Autoencoder])
def test_a_patch_goes_down_to_32_by_16_by_128_and_back(make):
    network, seen = make().eval(), []
    network.dropout.register_forward_hook(lambda _, inputs, output: seen.append(output.shape))
    result = network(torch.rand(1, 1, 256, 512))
    assert seen == [(1, 128, 16, 32)]
    assert result.shape == (1, 1, 256, 512)
    assert 0 < result.min() <= result.max() < 1


def test_only_the_unet_passes_anything_around_its_bottleneck():
    for make, passes in ((UNet, True), (Autoencoder, False)):
        network = make(16).eval()
        network.dropout.register_forward_hook(lambda _, inputs, output: 0 * output)
        assert network(torch.rand(1, 1, 32, 32)).equal(network(torch.rand(1, 1, 32, 32))) != passes


@pytest.mark.parametrize(("make", "leak"), [(DnCNN, 0), (DnCNNS, 0.02), (SDnCNN, 0.02)])
def test_the_trace_networks_follow_table_1(make, leak):
    parts = list(make().modules())
    shapes = [(p.in_channels, p.out_channels) for p in parts if isinstance(p, LongConv)]
    assert shapes == [(1, 32), *[(32, 32)] * 15, (32, 1)]
    assert {(p.kernel_size, p.padding) for p in parts if isinstance(p, LongConv)} == {
        ((1, 25), (0, 12))
    }
    assert {p.negative_slope for p in parts if isinstance(p, nn.LeakyReLU)} == {leak}
    assert any(isinstance(p, SKConv1d) for p in parts) == (make is SDnCNN)


def test_skconv_mixes_branches_that_reach_3_5_and_7_samples():
    block, x = SKConv1d(32).eval(), torch.randn(1, 32, 1, 50)
    assert [2 * branch[0].dilation[1] + 1 for branch in block.branches] == [3, 5, 7]
    branches, mixed = torch.stack([branch(x) for branch in block.branches]), block(x)
    assert (branches.amin(0) - 1e-6 <= mixed).all()
    assert (mixed <= branches.amax(0) + 1e-6).all()
