"""Merging batch norms into convolutions, which saves a pass over every activation."""

from itertools import pairwise

from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

# In these families a norm that is declared right after a convolution is that convolution's only
# reader. Elsewhere it need not be, so other networks are left as they are.
_FAMILIES = {
    "timm.models._efficientnet_blocks",
    "timm.models.efficientnet",
    "timm.models.mobilenetv3",
    "timm.models.resnet",
}


def fold_batch_norms(network: nn.Module) -> None:
    """Rewrite a network that is in evaluation mode, in place and without changing its output."""
    for block in list(network.modules()):
        if type(block).__module__ not in _FAMILIES:
            continue
        for (conv_name, conv), (norm_name, norm) in pairwise(list(block.named_children())):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(block, conv_name, fuse_conv_bn_eval(conv, norm))
                # Some of timm's norms apply the activation too.
                setattr(block, norm_name, getattr(norm, "act", nn.Identity()))
