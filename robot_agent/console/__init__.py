"""The ways in to a served robot: the page and its HTTP API, MQTT for Home Assistant, and MCP."""
