"""A map in either of the forms that people bring: a map_server pair, or Valetudo's JSON."""

from pathlib import Path

from robot_agent.files import read_mapping
from robot_agent.gridmap import HomeMap, read_map
from robot_agent.valetudo import is_valetudo, read_valetudo

MAX_JSON_BYTES = 20_000_000


def read_home(path: Path) -> HomeMap:
    if path.suffix.lower() == ".json" and is_valetudo(content := read_mapping(path, MAX_JSON_BYTES)):
        return read_valetudo(content, path)
    return HomeMap(read_map(path))
