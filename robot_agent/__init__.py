"""An open agent for home robots. docs/architecture.md lists what is public."""

import os

# These libraries send usage reports unless they are told not to before they start.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
