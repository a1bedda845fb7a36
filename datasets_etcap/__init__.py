"""ET-Cap's assets, simulator and dataset. Importing it registers the Gymnasium environment `ETCap-v0`."""

import gymnasium

from datasets_etcap.errors import InputError

__all__ = ["InputError"]

gymnasium.register("ETCap-v0", entry_point="datasets_etcap.simulator.environment:ETCapEnv")
