# Two rooms with a cat, a person, a staircase, a patterned rug and things left on the floor.
version: 1
walls:
  - [[0, 0], [7, 0], [7, 4], [0, 4], [0, 0]]
  - [[4.2, 0], [4.2, 1.3]]
  - [[4.2, 2.3], [4.2, 4]]
floor: {kind: parquet, colour: [0.72, 0.58, 0.42]}
light: 0.85
furniture:
  - {name: sofa, at: [2.1, 3.5], size: [2.0, 0.9], height_m: 0.8, colour: [0.3, 0.42, 0.55]}
  - {name: shoe rack, at: [5.2, 0.25], size: [0.9, 0.4]}
carpets:
  - {at: [2.1, 1.8], size: [2.2, 1.5], colour: [0.55, 0.3, 0.3], pattern: dots}
drops:
  - {at: [6.45, 2.95], size: [1.0, 2.0]}
clutter:
  - {kind: waste, at: [3.5, 0.7]}
  - {kind: slipper, at: [1.0, 2.6], yaw_deg: 40, colour: [0.15, 0.3, 0.75]}
  - {kind: sock, at: [5.0, 3.2], colour: [0.9, 0.9, 0.9]}
  - {kind: cable, at: [1.3, 0.5], colour: [0.08, 0.08, 0.08]}
walkers:
  - {kind: pet, round: [[2.6, 2.4], [3.5, 1.8], [5.2, 1.8], [3.5, 1.8], [2.0, 1.0]], speed_m_s: 0.35}
  - {kind: person, round: [[6.3, 1.0], [5.0, 2.4], [5.0, 1.2]], speed_m_s: 0.7}
dock: [0.255, 1.5, 180]
rooms: {living room: [2.1, 1.8], hall: [5.2, 1.8]}
landmarks: {sofa: [2.1, 3.5]}
