"""Time one episode's navigation step by step, against re-encoding the whole history at every step.

Both use the same navigator and pictures, and must choose the same actions. Weights are random: cost is the same.
"""

import argparse
import time
from collections.abc import Callable

import torch

from modeling_cabot import CabotConfig, CabotNavigator


def stepwise(navigator: CabotNavigator, pictures: torch.Tensor) -> torch.Tensor:
    actions, state = [], None
    for picture in pictures:
        action, state = navigator.step(picture[None], state)
        actions.append(action[0])
    return torch.stack(actions)


@torch.no_grad()
def re_encoding(navigator: CabotNavigator, pictures: torch.Tensor) -> torch.Tensor:
    actions = pictures.new_zeros(len(pictures), 5)
    for view in range(len(pictures)):
        actions[view] = navigator(pictures[None, : view + 1], actions=actions[None, : view + 1]).actions[
            0, -1
        ]
    return actions


def timed(work: Callable[..., torch.Tensor], *arguments: object) -> tuple[torch.Tensor, float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    result = work(*arguments).cpu()
    return result, time.perf_counter() - wall, time.process_time() - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--presets", nargs="+", default=["paper", "compact"])
    parser.add_argument("--views", type=int, default=13)
    parser.add_argument("--repeats", type=int, default=1, help="the fastest counts")
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()

    print(
        f"{args.views} views on {args.device}, {torch.get_num_threads()} threads; seconds, with CPU seconds in brackets"
    )
    print(f"{'preset':<9}{'step by step':>18}{'re-encoding':>18}{'times faster':>18}")
    for preset in args.presets:
        torch.manual_seed(0)
        navigator = CabotNavigator(CabotConfig.from_preset(preset).navigator_config).to(args.device).eval()
        pictures = torch.randn(args.views, 3, 256, 256, device=args.device)
        stepwise(navigator, pictures[:2])  # warms the kernels
        ours, theirs = (
            min((timed(way, navigator, pictures) for _ in range(args.repeats)), key=lambda run: run[1])
            for way in (stepwise, re_encoding)
        )
        torch.testing.assert_close(ours[0], theirs[0], atol=0.05, rtol=0.01)
        cells = [ours[1:], theirs[1:], (theirs[1] / ours[1], theirs[2] / ours[2])]
        print(f"{preset:<9}" + "".join(f"{f'{wall:.2f} ({cpu:.2f})':>18}" for wall, cpu in cells))


if __name__ == "__main__":
    main()
