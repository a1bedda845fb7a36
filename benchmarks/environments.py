"""Steps a second of the native vector environment, and of Gymnasium's own `make_vec` over `ETCap-v0`.

    python benchmarks/environments.py [--envs 32] [--size 64] [--seconds 15]

Actions are random, and the clock includes every reset and every scene made on the way. A call that only
resets an environment is no step.
"""

import argparse
import time

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv

SINGLE, NATIVE = "datasets_etcap:ETCap-v0", "datasets_etcap:ETCapVector-v0"


def steps_a_second(envs: VectorEnv, seconds: float) -> float:
    envs.action_space.seed(0)
    began, steps = time.perf_counter(), 0
    envs.reset(seed=0)
    ended = np.zeros(envs.num_envs, bool)
    while time.perf_counter() - began < seconds:
        steps += np.count_nonzero(~ended)
        _, _, terminated, truncated, _ = envs.step(envs.action_space.sample())
        ended = terminated | truncated
    return steps / (time.perf_counter() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--envs", type=int, default=32)
    parser.add_argument("--size", type=int, default=64)
    parser.add_argument("--seconds", type=float, default=15.0, help="for each row")
    args = parser.parse_args()
    rows = {
        "`ETCap-v0`, sync (the default)": (SINGLE, args.envs, "sync"),
        "`ETCap-v0`, async, two processes": (SINGLE, 2, "async"),
        "`ETCapVector-v0`": (NATIVE, args.envs, None),
    }
    print("| `make_vec` of | Steps a second | Against the first |\n| --- | --- | --- |")
    rates = []
    for name, arguments in rows.items():
        envs = gymnasium.make_vec(*arguments, size=args.size)
        envs.reset(seed=1)  # loads the compiled kernels
        rates.append(steps_a_second(envs, args.seconds))
        envs.close()
        print(f"| {name} | {rates[-1]:,.0f} | {rates[-1] / rates[0]:.1f} |", flush=True)


if __name__ == "__main__":
    main()
