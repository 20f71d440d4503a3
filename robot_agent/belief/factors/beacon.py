"""Where the dock's beacon is received."""

from robot_agent.belief.factors import Evidence, Factor

CELL_M = 0.08
MAX_CELLS = 600


class BeaconFactor(Factor):
    """Keeps `beacon`. A cell holds its newest reading, so the beam of a dock that has been moved fades."""

    def observe(self, evidence: Evidence) -> None:
        cells, beam, (x, y, _) = self.belief.beacon, evidence.percept.dock_beam, self.belief.slam.pose
        cells.pop(cell := (round(x / CELL_M), round(y / CELL_M)), None)
        if beam is not None:
            cells[cell] = x, y, beam
        if len(cells) > MAX_CELLS:
            del cells[next(iter(cells))]
