from robot_agent_skills.api import RoomName, edges, rooms


def clean_edges(names: list[RoomName] | None = None) -> None:
    """Vacuum along the walls and furniture of the named rooms, or of all rooms.

    Phrases:
        (clean|vacuum|do) edges (of|in) {names}
        (clean|vacuum|do) {names} edges
        (clean|vacuum|do) edges
    """
    for name in names or [each.name for each in rooms()]:
        edges(name)
