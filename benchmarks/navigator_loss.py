"""Why the shipped navigator's loss is high on the dataset's own actions: its scale, or their teacher."""

import numpy as np
import torch

from datasets_etcap.dataset import read_scenes
from explore_and_tell import OracleNavigator, Task, Teacher, load_cabot, run_episodes
from explore_and_tell.resources import DEFAULT_DATA
from modeling_cabot import CabotConfig

SCENES = 60


@torch.no_grad()
def main() -> None:
    model, processor = load_cabot()
    navigator, config = model.navigator, model.navigator.config
    paper = CabotConfig.from_preset("paper").navigator_config
    records = read_scenes(DEFAULT_DATA, "validation_common")[:SCENES]
    tasks = [Task(each.scene, each.trajectories[0].poses[0], each.trajectories[0].poses) for each in records]
    oracles, teachers = run_episodes(tasks, OracleNavigator()), run_episodes(tasks, Teacher())
    advice = [
        [Teacher().advise(task.scene, flight, view) for view in range(len(flight.poses))]
        for task, flight in zip(tasks, oracles, strict=True)
    ]
    rows = {
        "The dataset's flights and actions": (oracles, [each.actions for each in oracles]),
        "The dataset's flights, labelled by its own teacher": (oracles, advice),
        "Its own teacher's flights": (teachers, [each.actions for each in teachers]),
    }
    print(
        "| Flights and labels | Loss | For one layer, with the paper's weight of 2 |\n| --- | ---: | ---: |"
    )
    for name, (flights, labels) in rows.items():
        batch = processor(
            images=[each.pictures for each in flights],
            actions=[np.array(each.actions) for each in flights],
            action_labels=[np.array(each) for each in labels],
            pixels="unpadded_bytes",
        )
        batch["labels"], own = batch.pop("action_labels"), config.magnitude_loss_weight
        loss = navigator(**batch).loss
        config.magnitude_loss_weight = paper.magnitude_loss_weight
        print(f"| {name} | {loss:.1f} | {navigator(**batch).loss / config.decoder_layers:.1f} |")
        config.magnitude_loss_weight = own


if __name__ == "__main__":
    main()
