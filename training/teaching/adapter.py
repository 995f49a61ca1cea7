"""Fits a low-rank change to the sentence encoder's weights, so that it tells events apart, not subjects."""

import re
from collections.abc import Sequence

import numpy as np
import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModel, AutoTokenizer

from training.teaching.contrast import Span, teach

_RANK = 16
_KEPT = 0.6  # of the change: all of it does worse on kinds of news that the spans lack
_CUT_SHARE, _CUT_TOKENS = 0.6, (24, 64)  # short items must do as well as whole stories
_ALIKE_IN_LENGTH = 24  # texts encoded at once


def _exported(layer: str) -> str:
    """Its name in the ONNX file."""
    return re.sub(r"\.(?!\d)", "/", layer)


def fit_adapter(
    spans: Sequence[Span], base: str, tokens: int, steps: int = 460, size: int = 96, rate: float = 1e-3
) -> dict[str, list[np.ndarray]]:
    """For each layer by name, two factors whose product is to be added to its inputs-by-outputs weights."""
    torch.manual_seed(0)
    tokenizer, random = AutoTokenizer.from_pretrained(base), np.random.default_rng(0)
    encoder = AutoModel.from_pretrained(base, add_pooling_layer=False)
    layers = ["query", "key", "value", "dense"]
    adapted = get_peft_model(encoder, LoraConfig(r=_RANK, lora_alpha=2 * _RANK, target_modules=layers))
    adapted.to(torch.accelerator.current_accelerator(check_available=True) or "cpu").eval()

    def vectors_of(number: int, drawn: np.ndarray) -> torch.Tensor:
        cuts = np.where(
            random.random(len(drawn)) < _CUT_SHARE, random.integers(*_CUT_TOKENS, len(drawn)), tokens
        )
        ids = [
            tokenizer.encode(spans[number].texts[place], truncation=True, max_length=cut)
            for place, cut in zip(drawn, cuts.tolist(), strict=True)
        ]
        order, sums = torch.tensor([len(each) for each in ids]).argsort(), []
        for part in order.split(_ALIKE_IN_LENGTH):
            inputs = tokenizer.pad({"input_ids": [ids[at] for at in part]}, return_tensors="pt").to(
                encoder.device
            )
            sums.append(
                (adapted(**inputs).last_hidden_state * inputs["attention_mask"][..., None]).sum(dim=1)
            )
        return torch.cat(sums)[order.argsort()]

    teach(spans, vectors_of, [each for each in adapted.parameters() if each.requires_grad], steps, size, rate)
    return {
        _exported(name): [
            (scale * factor["default"].weight.T).numpy(force=True).astype(np.float16)
            for factor, scale in ((layer.lora_A, 1), (layer.lora_B, _KEPT * layer.scaling["default"]))
        ]
        for name, layer in encoder.named_modules()
        if hasattr(layer, "lora_A")
    }
