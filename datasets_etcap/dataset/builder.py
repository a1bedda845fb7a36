"""ET-Cap as a `datasets` builder. It takes the place of a loading script, which `datasets` now refuses."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import datasets

from datasets_etcap.dataset.fingerprint import fingerprint
from datasets_etcap.dataset.manifest import FORMAT_VERSION
from datasets_etcap.dataset.records import SceneSource
from datasets_etcap.dataset.schema import CONFIGS, Row, entry_rows, features
from datasets_etcap.dataset.writer import Written, write_dataset


class EtCapBuilder(datasets.GeneratorBasedBuilder):
    """Builds any config from a source of scenes.

    `write` saves all configs as sharded Parquet with a card. `as_streaming_dataset` makes rows as they are
    asked for and stores nothing, and `download_and_prepare` fills the `datasets` cache as usual.
    """

    BUILDER_CONFIGS = tuple(datasets.BuilderConfig(name, f"{FORMAT_VERSION}.0.0") for name in CONFIGS)
    DEFAULT_CONFIG_NAME = CONFIGS[0]
    DEFAULT_WRITER_BATCH_SIZE = 100

    def __init__(self, source: SceneSource, config_name: str | None = None, **kwargs: Any) -> None:
        self.source = source
        identity = fingerprint(source.description())  # keeps other sources' rows apart in the cache
        super().__init__(dataset_name="etcap", config_name=config_name, hash=identity, **kwargs)

    def write(self, folder: str | Path, **options: Any) -> Written:
        """Takes the options of `write_dataset`."""
        return write_dataset(self.source, folder, **options)

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(features=features(self.config.name))

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        # `datasets` divides a list among its processes and a DataLoader's workers.
        return [
            datasets.SplitGenerator(split, {"scene_keys": list(keys)})
            for split, keys in self.source.scene_keys().items()
        ]

    def _generate_examples(self, scene_keys: Sequence[Any]) -> Iterator[tuple[str, Row]]:
        for key in scene_keys:
            for number, row in enumerate(entry_rows(self.source.entry(key))[self.config.name]):
                yield f"{row['scene_id']}/{number}", row
