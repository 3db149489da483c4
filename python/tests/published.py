"""Published models must give the same classes and text with anyroc as without it: published.py PHOTOGRAPH SPEECH.wav"""

import contextlib
import sys
import wave
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import timm
import torch
import transformers as hf
from PIL import Image

import anyroc.torch

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
SAMPLE_RATE = 16000

# A model, and what gives its answer.
Task = tuple[Any, Callable[[Any], object]]


def resnet(photograph: Any, _: Any) -> Task:
    model = timm.create_model("resnet50.a1_in1k", pretrained=True)
    x = timm.data.create_transform(**timm.data.resolve_model_data_config(model))(photograph)[None].to(DEVICE)
    return model, lambda model: model(x)[0].topk(5).indices.tolist()


def vit(photograph: Any, _: Any) -> Task:
    name = "google/vit-base-patch16-224"
    inputs = hf.AutoImageProcessor.from_pretrained(name)(photograph, return_tensors="pt").to(DEVICE)
    model = hf.AutoModelForImageClassification.from_pretrained(name)
    return model, lambda model: [model.config.id2label[at] for at in model(**inputs).logits[0].topk(5).indices.tolist()]


def bert(*_: Any) -> Task:
    name = "google-bert/bert-base-uncased"
    tokenizer = hf.AutoTokenizer.from_pretrained(name)
    texts = ["The capital of France is [MASK].", "A [MASK] has four legs, wags its tail and barks at strangers."]
    inputs = tokenizer(texts, padding=True, return_tensors="pt").to(DEVICE)

    def answer(model: Any) -> object:
        best = model(**inputs).logits[inputs.input_ids == tokenizer.mask_token_id].topk(3).indices
        return [tokenizer.convert_ids_to_tokens(row) for row in best.tolist()]

    return hf.AutoModelForMaskedLM.from_pretrained(name), answer


def gpt2(*_: Any) -> Task:
    name = "openai-community/gpt2"
    tokenizer = hf.AutoTokenizer.from_pretrained(name)
    inputs = tokenizer("The fastest way to multiply two matrices is", return_tensors="pt").to(DEVICE)
    options = {"max_new_tokens": 20, "do_sample": False, "pad_token_id": tokenizer.eos_token_id}
    model = hf.AutoModelForCausalLM.from_pretrained(name)
    return model, lambda model: tokenizer.decode(model.generate(**inputs, **options)[0])


def whisper(_: Any, speech: Any) -> Task:
    name = "openai/whisper-tiny"
    processor = hf.AutoProcessor.from_pretrained(name)
    features = processor(speech, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features.to(DEVICE)
    model = hf.AutoModelForSpeechSeq2Seq.from_pretrained(name)
    return model, lambda model: processor.batch_decode(
        model.generate(features, language="en"), skip_special_tokens=True
    )


def read_speech(path: str) -> Any:
    """From 16-bit mono."""
    with wave.open(path) as sound:
        samples, rate = np.frombuffer(sound.readframes(sound.getnframes()), np.int16) / 32768, sound.getframerate()
    return np.interp(np.arange(0, len(samples), rate / SAMPLE_RATE), np.arange(len(samples)), samples)


@contextlib.contextmanager
def compiled(model: Any) -> Iterator[None]:
    """A model that generates calls itself with a growing cache, so of Whisper it is the encoder that is compiled."""
    (model.get_encoder() if hasattr(model, "proj_out") else model).compile(
        backend="anyroc", options={"anyroc.force": True}
    )
    yield


def main() -> int:
    inputs, failures = (Image.open(sys.argv[1]).convert("RGB"), read_speech(sys.argv[2])), 0
    torch.set_grad_enabled(False)
    for task in (resnet, vit, bert, gpt2, whisper):
        model, answer = task(*inputs)
        expected = answer(model.to(DEVICE).eval())
        print(f"{task.__name__}: {expected}")
        sides = {"enabled": anyroc.torch.enabled(), "forced": anyroc.torch.enabled(force=True)}
        for side, context in (sides if task is gpt2 else sides | {"compiled": compiled(model)}).items():
            with context:
                answers = [answer(model) for _ in range(2)]
            calls = sum(row.calls for row in anyroc.torch.counts(reset=True) if not row.reason)
            is_right = answers == [expected] * 2 and (calls > 0 or side == "enabled")
            print(f"    {side}: {'the same' if is_right else f'FAILED with {answers}'}, after {calls} calls of anyroc")
            failures += not is_right
    return failures


if __name__ == "__main__":
    sys.exit(main())
