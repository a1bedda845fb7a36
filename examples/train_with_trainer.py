"""Train CaBOT on ET-Cap's rows with transformers' Trainer: python examples/train_with_trainer.py [--steps N]

Only the captioner learns by default. The shipped navigator learnt from a better teacher than the dataset's
trajectories, and would fly worse after imitating them; --navigator does so anyway, as the paper does.
"""

import argparse

from datasets import load_dataset
from transformers import AutoModel, AutoProcessor, Trainer, TrainingArguments

import modeling_cabot  # noqa: F401 - registers the Auto classes
from cabot_training import FlightCollator


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="etcap/cabot")
    parser.add_argument("--data", default="etcap")
    parser.add_argument("--out", default="runs/trainer")
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--batch-size", type=int, default=8)
    parser.add_argument("--navigator", action="store_true", help="also imitate the dataset's actions")
    args = parser.parse_args()

    model, processor = AutoModel.from_pretrained(args.model), AutoProcessor.from_pretrained(args.model)
    model.navigator.requires_grad_(args.navigator)
    data = load_dataset(args.data)
    checked = data["validation"].shuffle(seed=0).take(min(4 * args.batch_size, len(data["validation"])))
    settings = TrainingArguments(
        args.out,
        max_steps=args.steps,
        per_device_train_batch_size=args.batch_size,
        learning_rate=1e-4,
        remove_unused_columns=False,  # the collator needs them
        label_names=["labels"],
        prediction_loss_only=True,
        save_strategy="no",
    )
    trainer = Trainer(
        model,
        settings,
        data_collator=FlightCollator(processor, navigation=args.navigator, pixels="bytes"),
        train_dataset=data["train"],
        eval_dataset=checked,
        processing_class=processor,
    )
    before = trainer.evaluate()["eval_loss"]
    trainer.train()
    print(f"Validation loss: {before:.4f} before, {trainer.evaluate()['eval_loss']:.4f} after")
    trainer.save_model()


if __name__ == "__main__":
    main()
