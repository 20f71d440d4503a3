"""A random policy in the Gymnasium environment, with the safety filter and without. It needs the extra `gym`."""

import sys
import time

import gymnasium


def episode(world: str, safety: bool, steps: int = 3000) -> str:
    with gymnasium.make("robot_agent_sim:RobotAgent/Clean-v0", world=world, safety=safety) as env:
        env.reset(seed=0)
        env.action_space.seed(0)
        started = time.perf_counter()
        for step in range(steps):
            if step % 20 == 0:  # a fresh action on each step would only jitter
                action = env.action_space.sample()
                action[0] = abs(action[0])
            _, _, terminated, truncated, info = env.step(action)
            if terminated or truncated:
                break
        rate = (step + 1) / (time.perf_counter() - started)
    return f"swept {info['swept_share']:.0%}, {info['bumps']} bumps, fell: {info['fell']}, {rate:.0f} steps a second"


if __name__ == "__main__":
    for safety in (True, False):
        print(f"safety={safety}: {episode(sys.argv[1] if sys.argv[1:] else 'studio', safety)}")
