"""The robot-agent command."""
