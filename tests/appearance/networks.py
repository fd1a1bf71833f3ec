"""Tiny timm models with random weights."""

import json

import timm
import torch
from safetensors.torch import save_file

MEAN, STD = [0.2, 0.5, 0.7], [0.3, 0.2, 0.4]


def random_network(architecture, **arguments):
    torch.manual_seed(0)
    network = timm.create_model(architecture, **arguments).eval()
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            for values in (module.weight, module.running_var):
                values.data.uniform_(0.5, 1.5)
            for values in (module.bias, module.running_mean):
                values.data.uniform_(-0.2, 0.2)
    return network


def save_network(folder, architecture, **arguments):
    network = random_network(architecture, **arguments)
    config = {
        "architecture": architecture,
        "model_args": arguments,
        "pretrained_cfg": network.pretrained_cfg | {"mean": MEAN, "std": STD},
    }
    (folder / "config.json").write_text(json.dumps(config))
    save_file(network.state_dict(), folder / "model.safetensors")
    return network
