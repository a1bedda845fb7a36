"""The Gradio page that runs the simulator and CaBOT live. Start it with `cabot-demo`."""

__all__: list[str] = []
