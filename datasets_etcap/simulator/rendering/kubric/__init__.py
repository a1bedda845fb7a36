"""Real Kubric and Blender, in a worker process, drawing the same scenes as the fast renderer."""

from datasets_etcap.simulator.rendering.kubric.renderer import KubricRenderer

__all__ = ["KubricRenderer"]
