"""The planner that needs no key: a small language model with an adapter, on onnxruntime."""
