"""Joining a run's best navigator and captioner into one checkpoint, with its card."""

import json
from pathlib import Path

import torch
from huggingface_hub import ModelCardData

from cabot_training.checkpoints import save_model
from cabot_training.recipe import STAGE_NAMES, Recipe
from datasets_etcap.dataset import read_manifest
from datasets_etcap.files import write_text
from datasets_etcap.parallel import available_cores
from modeling_cabot import CabotCaptioner, CabotModel, CabotNavigator, CabotProcessor

_CARD = """---
{metadata}
---
# CaBOT ({preset})

An agent for embodied captioning: its navigator flies through a 3D scene seeing only pictures, and its
captioner writes a paragraph about the objects. It has {parameters:.1f} million parameters. The design is from
*Explore and Tell: Embodied Visual Captioning in 3D Environments* (Anwen Hu, Shizhe Chen, Liang Zhang and
Qin Jin, ICCV 2023); these weights are not the authors'.

```py
import modeling_cabot  # or pass trust_remote_code=True, with the path of a folder that you trust
from transformers import AutoModel, AutoProcessor

model, processor = AutoModel.from_pretrained(folder), AutoProcessor.from_pretrained(folder)
inputs = processor(images=views)  # one flight's pictures
actions, state = model.navigator.step(inputs["pixel_values"][:, 0])
print(processor.batch_decode(model.generate(**inputs))[0])
```

## Training

It learnt from the `{train_split}` split of {data}.
Each stage's checkpoint was chosen on `{validation_split}`. The machine had {cores} CPU cores and {gpus} GPUs.
Minutes are the training loop's wall-clock time, without the rendering done beforehand.

| Stage | Steps | Batch | Minutes | Validation at the last step |
| --- | --- | --- | --- | --- |
{stages}

## Limits

- It knows only the categories and the wording of its training data, and it names anything else as one of those.
- Its scenes hold one piece of furniture and a few objects on a plain floor. It has seen no photograph.
- It misses and misnames small or hidden objects, and its spatial relations can be wrong. A fluent paragraph is
  no sign of a true one.
"""
_DATA = {
    "generated": "generated ET-Cap data, whose paragraphs were written by a program and not by people",
    "official": "the authors' ET-Cap",
}


def assemble(recipe: Recipe) -> Path | None:
    """Write `<output>/cabot`, if both halves have been trained."""
    navigator = recipe.trained("on_policy", "navigator")
    captioner = recipe.trained("captioner")
    if navigator is None or captioner is None:
        return None
    model = CabotModel.from_halves(
        CabotNavigator.from_pretrained(navigator), CabotCaptioner.from_pretrained(captioner)
    )
    folder = Path(recipe.output) / "cabot"
    save_model(folder, model, CabotProcessor.from_pretrained(captioner))
    write_text(folder / "README.md", model_card(recipe, model))
    return folder


def model_card(recipe: Recipe, model: CabotModel) -> str:
    metadata = ModelCardData(
        license="apache-2.0",
        library_name="transformers",
        pipeline_tag="image-to-text",
        language="en",
        tags=["embodied-captioning", "navigation"],
    )
    trained = {name: folder for name in STAGE_NAMES if (folder := recipe.trained(name))}
    return _CARD.format(
        metadata=metadata.to_yaml(),
        preset=recipe.preset,
        parameters=model.num_parameters() / 1e6,
        data=_DATA[read_manifest(recipe.data).kind],
        cores=available_cores(),
        gpus=torch.cuda.device_count() or "no",
        train_split=recipe.train_split,
        validation_split=recipe.validation_split,
        stages="\n".join(
            _stage_row(name, folder.parent / "progress.json") for name, folder in trained.items()
        ),
    )


def _stage_row(name: str, progress_file: Path) -> str:
    if not progress_file.exists():
        return f"| {name} | | | | Reused from another checkpoint, whose card says how it was trained |"
    progress = json.loads(progress_file.read_text())
    scores = progress["validations"][-1].items()
    summary = ", ".join(f"{score} {value:.3f}" for score, value in scores if isinstance(value, float))
    batch = progress["settings"][f"{name}.batch_size"]
    return f"| {name} | {progress['step']:,} | {batch} | {progress['seconds'] / 60:.0f} | {summary} |"
