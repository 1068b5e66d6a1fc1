"""A Hugging Face SigLIP or CLIP model, as unit embeddings of words and of small pictures."""

import hashlib
import json
import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import snapshot_download
from safetensors import SafetensorError, safe_open
from sentencepiece import SentencePieceProcessor
from torch import Tensor
from torch.nn.functional import interpolate, linear, normalize
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging

from saga_core.arrays import Array
from saga_core.errors import Code, SagaError

DEFAULT_ENCODER = "google/siglip2-base-patch16-224"
_TOKEN_TABLE = "text_model.embeddings.token_embedding.weight"
_BATCH = 16


class Encoder:
    """`name` is a model id or a folder. CUDA is used when present, and bfloat16 where the hardware has it."""

    def __init__(self, name: str = DEFAULT_ENCODER, device: str | None = None, dtype: torch.dtype | None = None):
        self.name = name
        self.device = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        self.dtype = dtype or _fastest_dtype(self.device)
        self.folder = _folder(name)
        try:
            self._load(self.folder)
        except (OSError, ValueError, KeyError, SafetensorError) as error:
            message = f"cannot load the encoder {name} ({_cause(error)}); name a SigLIP or CLIP model id or folder"
            raise SagaError(message, Code.BAD_CHECKPOINT) from error

    def _load(self, folder: Path) -> None:
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        config = AutoConfig.from_pretrained(folder)
        if config.model_type not in ("siglip", "clip"):
            raise ValueError(f"it is a {config.model_type} model")
        if config.vision_config.hidden_act == "gelu_pytorch_tanh":
            config.vision_config.hidden_act = "gelu"  # Within 0.0005 of it, and five times as fast on a processor.
        self.model: Any = AutoModel.from_pretrained(folder, config=config, dtype=torch.float32).requires_grad_(False)
        self._siglip = config.model_type == "siglip"
        self.tokenize = _tokenizer(folder, config.text_config.max_position_embeddings)
        self.patch_px: int = config.vision_config.patch_size
        self.picture_px: int = config.vision_config.image_size
        self.size: int = config.text_config.projection_size if self._siglip else config.projection_dim
        self.scale = float(self.model.logit_scale.exp())
        """The model's own factor from a cosine to a logit."""

        samples = b"".join(
            weights.flatten()[:16].numpy().tobytes() for _, weights in sorted(self.model.named_parameters())
        )
        self.fingerprint = hashlib.sha256(samples).hexdigest()[:12]

        embeddings = self.model.text_model.embeddings
        self._token_table = _mapped_table(folder, embeddings.token_embedding.weight)
        embeddings.token_embedding = _Lookup(self._token_table, self.device, self.dtype)
        self.model.to(self.device, self.dtype)
        preprocessing = json.loads((folder / "preprocessor_config.json").read_text())
        self._mean, self._std = (torch.tensor(preprocessing[key]) * 255 for key in ("image_mean", "image_std"))

    def warm_up(self) -> None:
        """The first pass through each tower pays for choosing kernels."""
        self.texts(["a"])
        self.pictures(np.zeros((1, 2 * self.patch_px, 2 * self.patch_px, 3), np.uint8))

    @torch.no_grad()
    def texts(self, texts: Sequence[str]) -> Tensor:
        """(N, D) float32 unit embeddings."""
        ids = [self.tokenize(text.lower()) for text in texts]
        batches = torch.tensor(ids, device=self.device).split(_BATCH)
        return _unit(torch.cat([self.model.get_text_features(input_ids=batch).pooler_output for batch in batches]))

    @torch.no_grad()
    def pictures(self, pictures: Array) -> Tensor:
        """(N, H, W, 3) uint8 RGB to (N, D) float32 unit embeddings. H and W are multiples of `patch_px`."""
        vision = self.model.vision_model
        tokens = vision.post_layernorm(self._run(pictures, vision.encoder.layers))
        if not self._siglip:
            return _unit(self.model.visual_projection(tokens[:, 0]))
        # Given a batch, torch's attention copies its weights for every token, which takes longer than all the rest.
        return _unit(torch.cat([vision.head(each) for each in tokens.split(1)]))

    @torch.no_grad()
    def areas(self, picture: Array, cover: Tensor) -> Tensor:
        """(N, D) unit embeddings of N areas of one picture, given how much of each patch, row by row, they cover.

        This is the model's last attention step with the area in place of the attention, as in MaskCLIP.
        """
        vision = self.model.vision_model
        weights = normalize(cover**2, p=1, dim=1).to(self.device, self.dtype)
        if self._siglip:
            head, attention = vision.head, vision.head.attention
            tokens = weights @ vision.post_layernorm(self._run(picture[None], vision.encoder.layers)[0])
            values = linear(tokens, attention.in_proj_weight.chunk(3)[2], attention.in_proj_bias.chunk(3)[2])
            pooled = attention.out_proj(values)
            return _unit(pooled + head.mlp(head.layernorm(pooled)))
        *layers, last = vision.encoder.layers
        tokens = weights @ last.layer_norm1(self._run(picture[None], layers)[0, 1:])
        pooled = last.self_attn.out_proj(last.self_attn.v_proj(tokens))
        return _unit(self.model.visual_projection(vision.post_layernorm(pooled)))

    def _run(self, pictures: Array, layers: Iterable[Any]) -> Tensor:
        """(N, T, C) tokens after `layers`, with CLIP's class token first."""
        vision = self.model.vision_model
        patches = vision.embeddings.patch_embedding(self.pixels(pictures))
        positions = vision.embeddings.position_embedding.weight
        side = math.isqrt(len(positions))
        # The corners stay corners: at other sizes than its own, that keeps the model far more accurate.
        grid = positions[-(side**2) :].T.reshape(1, -1, side, side)
        grid = interpolate(grid, patches.shape[2:], mode="bilinear", align_corners=True)
        tokens: Tensor = (patches + grid).flatten(2).transpose(1, 2).contiguous()
        if not self._siglip:
            first = (vision.embeddings.class_embedding + positions[0]).expand(len(tokens), 1, -1)
            tokens = vision.pre_layrnorm(torch.cat([first, tokens], dim=1))
        for layer in layers:
            tokens = layer(tokens, None)
        return tokens

    def pixels(self, pictures: Array) -> Tensor:
        """(N, H, W, 3) uint8 RGB as the model takes it."""
        return ((torch.from_numpy(pictures) - self._mean) / self._std).permute(0, 3, 1, 2).to(self.device, self.dtype)


class _Lookup(torch.nn.Module):
    """Token embeddings whose table stays where it is when the model moves."""

    def __init__(self, table: Tensor, device: torch.device, dtype: torch.dtype) -> None:
        super().__init__()
        self._table, self._device, self._dtype = table, device, dtype

    def forward(self, ids: Tensor) -> Tensor:
        return self._table[ids.cpu()].to(self._device, self._dtype)


def _tokenizer(folder: Path, length: int) -> Callable[[str], list[int]]:
    """Text to `length` ids: SigLIP was trained on full padding with no attention mask, and CLIP ignores padding."""
    if not (folder / "tokenizer.model").exists():
        tokenizer = AutoTokenizer.from_pretrained(folder)
        return lambda text: tokenizer(text, padding="max_length", truncation=True, max_length=length)["input_ids"]
    # SigLIP 2's own file loads in a fortieth of the time that transformers takes to build the same tokenizer.
    pieces = SentencePieceProcessor(str(folder / "tokenizer.model"))
    return lambda text: [*pieces.encode(text)[: length - 1], pieces.eos_id(), *[pieces.pad_id()] * length][:length]


def _mapped_table(folder: Path, loaded: Tensor) -> Tensor:
    """Half of SigLIP 2 is this table. In a file mapping of its own, only the rows in use take memory."""
    if not (folder / "model.safetensors").exists():
        return loaded.detach()
    with safe_open(folder / "model.safetensors", "pt") as file:
        table: Tensor = file.get_tensor(_TOKEN_TABLE)
    return table


def _folder(name: str) -> Path:
    """Where the model's files are. The network is asked only when the cache lacks some."""
    if Path(name).is_dir():
        return Path(name)
    patterns = ["*.json", "*.txt", "*.model", "model*.safetensors"]
    with suppress(OSError, ValueError):
        folder = Path(snapshot_download(name, allow_patterns=patterns, local_files_only=True))
        if any(folder.glob(patterns[-1])):  # An interrupted download leaves the small files.
            return folder
    try:
        return Path(snapshot_download(name, allow_patterns=patterns))
    except (OSError, ValueError) as error:
        fix = "check the name, and run `saga download` with it where there is internet"
        message = f"the encoder {name} is not on this machine and cannot be fetched ({_cause(error)}); {fix}"
        raise SagaError(message, Code.BAD_CHECKPOINT) from error


def _cause(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].partition(". ")[0]


def _fastest_dtype(device: torch.device) -> torch.dtype:
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def _unit(embeddings: Tensor) -> Tensor:
    return normalize(embeddings.float(), dim=-1).cpu()
