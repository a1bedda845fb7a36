"""Choosing the device that a model runs on."""


def chosen_device(name: str) -> str:
    """The name "auto" means "cuda" where torch sees a GPU, and "cpu" elsewhere. Any other stays as it is."""
    if name != "auto":
        return name
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"
