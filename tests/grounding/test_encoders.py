import json
import string

import pytest
import torch
from transformers import AutoTokenizer, CLIPConfig, CLIPModel, CLIPTokenizer

from saga_core.errors import Code, SagaError
from saga_core.robot import Snapshot
from saga_core.subtasks import Subtask
from saga_grounding import encoder, vocabulary
from saga_grounding.grounder import Grounder


@pytest.fixture
def tiny_clip(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    torch.manual_seed(0)
    letters = [letter + end for letter in string.ascii_lowercase + "." for end in ("", "</w>")]
    tokens = {token: index for index, token in enumerate([*letters, "<|startoftext|>", "<|endoftext|>"])}
    tower = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    text = {"vocab_size": len(tokens), "bos_token_id": len(tokens) - 2, "eos_token_id": len(tokens) - 1}
    vision = {"image_size": 56, "patch_size": 14}
    model = CLIPModel(CLIPConfig(text_config=tower | text, vision_config=tower | vision, projection_dim=16)).eval()
    model.save_pretrained(tmp_path)
    CLIPTokenizer(vocab=tokens, merges=[]).save_pretrained(tmp_path)
    (tmp_path / "preprocessor_config.json").write_text(json.dumps({"image_mean": [0.4] * 3, "image_std": [0.3] * 3}))
    return tmp_path, model


def test_clip_embeds_as_its_own_code_does(tiny_clip, tote):
    folder, model = tiny_clip
    ours, pictures = encoder.Encoder(str(folder), "cpu", torch.float32), tote[0].color[None, 200:256, 200:256].copy()
    theirs = model.get_image_features(pixel_values=ours.pixels(pictures)).pooler_output
    assert torch.cosine_similarity(ours.pictures(pictures), theirs).item() > 0.9999


def test_siglip_embeds_as_its_own_code_does(grounder, tote):
    ours, pictures = grounder.encoder, tote[0].color[None, 200:424, 150:374].copy()
    theirs = ours.model.get_image_features(pixel_values=ours.pixels(pictures)).pooler_output
    assert torch.cosine_similarity(ours.pictures(pictures), theirs.float().cpu()).item() > 0.999


def test_siglip_reads_words_as_its_own_code_does(grounder):
    odd = ["", " two  spaces ", "café ☕ 杯子", "a\ttab\nand a line", "7-up's 330ml can!", "very long " * 50]
    texts = [*map(vocabulary.caption, vocabulary.words()), *odd]
    theirs = AutoTokenizer.from_pretrained(grounder.encoder.folder)
    wanted = theirs(texts, padding="max_length", truncation=True, max_length=64)["input_ids"]
    assert [*map(grounder.encoder.tokenize, texts)] == wanted


def test_clip_grounds_and_keeps_its_vocabulary(tiny_clip, tote, grounder):
    clip = Grounder(str(tiny_clip[0]))
    scene = clip.ground(clip.features(Snapshot((tote[0],))), Subtask({"grasp": "soap"}, "left"))
    assert scene.heat.max() == 1 and scene.motion.shape == (16,)
    assert clip.identity != grounder.identity
    assert len(list(tiny_clip[0].glob("cache/saga/vocabulary/*.safetensors"))) == 1


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(SagaError, match="cannot load the encoder") as caught:
        Grounder(str(tmp_path))
    assert caught.value.code == Code.BAD_CHECKPOINT


def test_a_model_that_was_not_fetched_names_the_command(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(SagaError, match=r"not on this machine.*saga download"):
        Grounder("nobody/no-such-encoder")


def test_a_cached_model_needs_no_network(grounder, monkeypatch):
    def refuse(*_):
        raise AssertionError("the network was asked")

    monkeypatch.setattr("socket.socket.connect", refuse)
    monkeypatch.setattr("socket.getaddrinfo", refuse)
    assert Grounder().identity == grounder.identity
