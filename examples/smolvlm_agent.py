"""A captioner of your own: SmolVLM describes the last view of each flight.

    cabot evaluate --split test_common --limit 2 --navigator oracle --agent examples/smolvlm_agent.py:SmolVLM

`--agent-arg` sets the prompt and max_tokens. To evaluate such a model with no class at all, use `--vlm`.
The first run downloads the model (about 500 MB) from the Hugging Face Hub.
"""

from collections.abc import Sequence

import numpy as np
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

from explore_and_tell import Captioner

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
PROMPT = "Describe each object in this picture, its colour and where it is."


class SmolVLM(Captioner):
    def __init__(self, prompt: str = PROMPT, max_tokens: int = 77) -> None:
        self.prompt, self.max_tokens = prompt, max_tokens
        self.processor = AutoProcessor.from_pretrained(MODEL, do_image_splitting=False)
        self.model = AutoModelForImageTextToText.from_pretrained(MODEL, dtype="float32")

    def describe(self, episodes: Sequence[Sequence[np.ndarray]]) -> list[str]:
        return [self.describe_picture(Image.fromarray(pictures[-1])) for pictures in episodes]

    def describe_picture(self, picture: Image.Image) -> str:
        message = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": self.prompt}]}
        text = self.processor.apply_chat_template([message], add_generation_prompt=True)
        inputs = self.processor(text=text, images=[picture], return_tensors="pt")
        tokens = self.model.generate(**inputs, max_new_tokens=self.max_tokens, do_sample=False)
        return self.processor.decode(
            tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True
        ).strip()
