"""Published weights made into ONNX graphs, without torch, and the sessions that run them."""
