"""A model that transformers runs in this process."""

from collections.abc import Callable, Sequence

import torch
from transformers import AutoModelForImageTextToText, AutoProcessor

from datasets_etcap.errors import InputError, first_line
from explore_and_tell.agents.vlm.chat import Question, Reply
from explore_and_tell.agents.vlm.settings import VlmSettings
from explore_and_tell.devices import chosen_device
from modeling_cabot.public_models import quiet_transformers


class LocalChat:
    """Asks one question at a time, so that a reply does not depend on its batch."""

    concurrency = 1

    def __init__(self, settings: VlmSettings, device: str = "cpu") -> None:
        self.settings, device = settings, chosen_device(device)
        try:
            with quiet_transformers():
                self.processor = AutoProcessor.from_pretrained(settings.name, trust_remote_code=False)
                model, loading = AutoModelForImageTextToText.from_pretrained(
                    settings.name,
                    dtype=torch.float32 if device == "cpu" else "auto",
                    use_safetensors=True,
                    trust_remote_code=False,
                    output_loading_info=True,
                )
        except Exception as error:  # transformers and the Hub's client raise every kind
            raise InputError(
                f"{settings.name}: cannot be loaded as a vision-language model ({first_line(error)}); "
                "for a model on a server, add --vlm-url"
            ) from error
        if loading["missing_keys"]:  # transformers would go on with random values in their place
            raise InputError(f"{settings.name}: its weights lack {min(loading['missing_keys'])}")
        if not getattr(self.processor, "chat_template", None) or not hasattr(
            self.processor, "image_processor"
        ):
            raise InputError(f"{settings.name}: is no chat model for pictures; take its instruct version")
        # SmolVLM would enlarge each small picture and cut it into 17 tiles.
        if getattr(self.processor.image_processor, "do_image_splitting", False):
            self.processor.image_processor.do_image_splitting = False
        try:
            self.model = model.to(device).eval()
        except (RuntimeError, AssertionError) as error:  # a build without CUDA asserts
            raise InputError(f"the device {device!r} cannot be used ({error})") from error
        ends = model.generation_config.eos_token_id
        ends = self.processor.tokenizer.eos_token_id if ends is None else ends
        self._ends: list[int] = [ends] if isinstance(ends, int) else list(ends)

    def ask(self, question: Question) -> Reply:
        parts = [{"type": "image", "image": picture} for picture in question.pictures]
        inputs = self.processor.apply_chat_template(
            [{"role": "user", "content": [*parts, {"type": "text", "text": question.text}]}],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
        ).to(self.model.device, self.model.dtype)
        length, temperature = inputs["input_ids"].shape[1], float(self.settings.temperature)
        with quiet_transformers():
            tokens = self.model.generate(
                **inputs,
                **({"do_sample": True, "temperature": temperature} if temperature else {"do_sample": False}),
                max_new_tokens=self.settings.max_tokens,
                eos_token_id=self._ends,
                prefix_allowed_tokens_fn=self._only(question.moves, length) if question.moves else None,
            )[0, length:].tolist()
        text = self.processor.decode(tokens, skip_special_tokens=True)
        return Reply(text, tokens[-1] not in self._ends, length, len(tokens))

    def _only(self, moves: Sequence[str], prompt_length: int) -> Callable[[int, torch.Tensor], list[int]]:
        """Structured output: at each step, the tokens that go on spelling one of the valid replies."""
        # Some templates end where the reply's first token has a space before it.
        texts = [f'{space}{{"move": "{name}"}}' for name in moves for space in ("", " ")]
        replies = self.processor.tokenizer(texts, add_special_tokens=False)["input_ids"]

        def allowed(_: int, tokens: torch.Tensor) -> list[int]:
            said = tokens[prompt_length:].tolist()
            rests = [reply[len(said) :] for reply in replies if reply[: len(said)] == said]
            return sorted({rest[0] for rest in rests if rest}) or self._ends

        return allowed
