"""The detectors' labels that matter to the rest of the agent."""

LIVING = frozenset({"person", "cat", "dog", "bird", "rabbit", "pet", "baby", "child"})
