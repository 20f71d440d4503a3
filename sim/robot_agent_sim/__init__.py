"""The PyBullet body and its worlds."""

from importlib.util import find_spec

if find_spec("gymnasium"):
    import gymnasium

    gymnasium.register("RobotAgent/Clean-v0", "robot_agent_sim.environment:CleanEnv", max_episode_steps=6000)
