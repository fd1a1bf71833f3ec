"""Person detection with any object detector that transformers can load."""

import json
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import nn
from transformers import AutoConfig, AutoImageProcessor, AutoModelForObjectDetection
from transformers.utils import logging as transformers_logging

from gac.device import best_device, inference_dtype
from gac.errors import GacError
from gac.people.detection import Detections
from gac.video.frame import Frame

_PERSON_NAMES = ("person", "pedestrian", "people", "human")
_LEAST_SCORE = 0.05
_MAX_ENLARGEMENT = 1.5
_SMALL_FRAME_SHARE = 0.75  # Of `side_px`: small frames are enlarged, but only this far.
_MIN_SIDE_PX = 32  # One cell of a backbone's last feature map.


class PretrainedDetector:
    """Runs the network in a local folder, which is loaded once per process."""

    def __init__(self, folder: Path, side_px: int) -> None:
        self._model, self._processor, self._people = _load(folder)
        self._side_px = side_px

    @torch.inference_mode()
    def detect(self, frame: Frame, nearby: Sequence[Frame]) -> Detections:
        """Find the people in `frame`."""
        outputs = self._model(pixel_values=self._pixel_values(frame.image))
        outputs.logits, outputs.pred_boxes = outputs.logits.float(), outputs.pred_boxes.float()
        (found,) = self._processor.post_process_object_detection(
            outputs, threshold=_LEAST_SCORE, target_sizes=[frame.image.shape[:2]]
        )
        boxes, scores, labels = (found[key].cpu().numpy() for key in ("boxes", "scores", "labels"))
        return Detections(boxes, scores).take(np.isin(labels, self._people))

    def _pixel_values(self, image: np.ndarray) -> torch.Tensor:
        """(1, 3, height, width), channels last: the processor's arithmetic at our own size."""
        processor = self._processor
        size = self._input_size(*image.shape[:2])
        shrinking = size[0] < image.shape[0]
        image = cv2.resize(
            image, size[::-1], interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
        )
        levels = np.arange(256.0).repeat(3).reshape(256, 1, 3)
        if processor.do_rescale:
            levels = levels * processor.rescale_factor
        if processor.do_normalize:
            levels = (levels - processor.image_mean) / processor.image_std
        pixels = torch.from_numpy(cv2.LUT(image, levels.astype(np.float32)))
        return pixels[None].permute(0, 3, 1, 2).to(self._model.device, self._model.dtype)

    def _input_size(self, height: int, width: int) -> tuple[int, int]:
        fixed = self._processor.size
        if fixed.get("height"):  # Such a network works only at the size it was trained at.
            return fixed["height"], fixed["width"]
        # Cost goes with area, so every shape of frame gets the pixels that a 4:3 one would.
        to_side = self._side_px / (height * width * 3 / 4) ** 0.5
        enlargement = min(to_side * _SMALL_FRAME_SHARE, _MAX_ENLARGEMENT)
        scale = min(to_side, max(enlargement, 1))
        return max(round(height * scale), _MIN_SIDE_PX), max(round(width * scale), _MIN_SIDE_PX)


@cache
def _load(folder: Path) -> tuple[Any, Any, list[int]]:
    """The network, ready to run; its image processor; and its class ids for a person."""
    try:
        with _quiet():
            processor = AutoImageProcessor.from_pretrained(folder, local_files_only=True)
            model, report = AutoModelForObjectDetection.from_pretrained(
                folder,
                config=_read_config(folder),
                dtype=torch.float32,
                local_files_only=True,
                use_safetensors=True,
                trust_remote_code=False,
                output_loading_info=True,
            )
    except Exception as error:  # A bad folder raises many types, from several libraries.
        cause = str(error).strip().partition("\n")[0]
        raise GacError(f"{folder} is not an object detector that loads: {cause}") from error
    if missing := report["missing_keys"]:
        raise GacError(f"{folder} lacks weights such as {min(missing)}; a detector needs them all")
    classes = model.config.id2label
    people = [index for index, name in classes.items() if name.lower() in _PERSON_NAMES]
    if not people:
        raise GacError(
            f"The detector in {folder} has no class for people; "
            f"one must be named {' or '.join(_PERSON_NAMES)}"
        )
    return _for_inference(model), processor, people


def _read_config(folder: Path) -> Any:
    """The folder's configuration, with an old-style timm backbone spelled out.

    Given a backbone's name and options, transformers asks the hub if the name is a repository.
    """
    config = json.loads((folder / "config.json").read_text())
    options = config.get("backbone_kwargs")
    if options and config.get("use_timm_backbone") and not config.get("backbone_config"):
        backbone = {"model_type": "timm_backbone", "backbone": config["backbone"]}
        config["backbone_config"] = backbone | options
    return AutoConfig.for_model(**config)


@contextmanager
def _quiet() -> Iterator[None]:
    """Hold back transformers' progress bars and remarks."""
    verbosity = transformers_logging.get_verbosity()
    had_bars = transformers_logging.is_progress_bar_enabled()
    transformers_logging.set_verbosity_error()
    with warnings.catch_warnings(action="ignore"):
        transformers_logging.disable_progress_bar()
        try:
            yield
        finally:
            transformers_logging.set_verbosity(verbosity)
            if had_bars:
                transformers_logging.enable_progress_bar()


def _for_inference(model: Any) -> Any:
    """Make a network fast on this process's device."""
    model.eval().requires_grad_(False)
    _fold_frozen_batch_norms(model)
    device = best_device()
    model.to(device=device, dtype=inference_dtype(device), memory_format=torch.channels_last)
    # In bfloat16 a box's edges would move in steps of 1/256 of the frame.
    if head := getattr(model, "bbox_predictor", None):
        head.float().register_forward_pre_hook(lambda _, inputs: inputs[0].float())
    return model


def _fold_frozen_batch_norms(model: nn.Module) -> None:
    """Merge each frozen batch norm, y = scale x + shift, into the convolution before it."""
    for parent in list(model.modules()):
        for (_, conv), (name, norm) in pairwise(list(parent.named_children())):
            if (
                isinstance(conv, nn.Conv2d)
                and conv.bias is None
                and type(norm).__name__.endswith("FrozenBatchNorm2d")
            ):
                zeros = torch.zeros(1, conv.out_channels, 1, 1, dtype=torch.float64)
                shift = norm(zeros)
                conv.weight.mul_((norm(zeros + 1) - shift).reshape(-1, 1, 1, 1))
                conv.bias = nn.Parameter(shift.flatten().float(), requires_grad=False)
                setattr(parent, name, nn.Identity())
