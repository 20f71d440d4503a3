"""An open agent for home robots. docs/architecture.md lists what is public."""
