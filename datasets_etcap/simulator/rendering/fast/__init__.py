"""The fast renderer: a rasteriser compiled by numba, which needs no GPU, display or system library."""

from datasets_etcap.simulator.rendering.fast.renderer import FastRenderer

__all__ = ["FastRenderer"]
