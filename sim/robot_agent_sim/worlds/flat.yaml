# Four rooms off a hallway, 49 m².
version: 1
walls:
  - [[0, 0], [8, 0], [8, 6.6], [0, 6.6], [0, 0]]
  - [[0, 3.4], [2.9, 3.4]]
  - [[3.85, 3.4], [5.3, 3.4]]
  - [[6.2, 3.4], [8, 3.4]]
  - [[4.6, 0], [4.6, 3.4]]
  - [[2.7, 3.4], [2.7, 3.65]]
  - [[2.7, 4.55], [2.7, 6.6]]
  - [[2.7, 4.8], [5.9, 4.8]]
  - [[6.8, 4.8], [8, 4.8]]
furniture:
  - {name: sofa, at: [1.6, 0.5], size: [2.1, 0.9], height_m: 0.8, colour: [0.3, 0.42, 0.55]}
  - {name: coffee table, at: [1.6, 1.85], size: [1.0, 0.6], height_m: 0.4, legs_m: 0.35}
  - {name: television stand, at: [1.4, 3.15], size: [1.6, 0.4], colour: [0.2, 0.2, 0.2]}
  - {name: armchair, at: [3.8, 0.75], size: [0.75, 0.75], yaw_deg: 30, height_m: 0.8, colour: [0.7, 0.5, 0.2]}
  - {name: counter, at: [7.65, 1.7], size: [0.6, 3.3], height_m: 0.9, colour: [0.9, 0.9, 0.88]}
  - {name: dining table, at: [5.8, 1.3], size: [0.9, 1.3], height_m: 0.75, legs_m: 0.7}
  - {name: bed, at: [1.05, 5.8], size: [2.0, 1.5], height_m: 0.5, colour: [0.75, 0.75, 0.85]}
  - {name: bath, at: [3.15, 5.7], size: [0.8, 1.7], height_m: 0.55, colour: [0.95, 0.95, 0.95]}
  - {name: washer, at: [7.65, 6.25], size: [0.6, 0.6], height_m: 0.85, colour: [0.95, 0.95, 0.95]}
things:
  - {name: dog bowl, at: [4.85, 2.7], size: [0.2, 0.2], height_m: 0.06, colour: [0.8, 0.1, 0.1]}
carpets:
  - {at: [2.3, 1.7], size: [4.0, 2.8], colour: [0.5, 0.55, 0.45], pattern: stripes}
  - {at: [1.35, 5.0], size: [2.6, 3.1], colour: [0.6, 0.5, 0.55]}
spills:
  - {at: [5.8, 1.3], size: [0.6, 0.6]}
clutter:
  - {kind: sock, at: [1.3, 4.2], yaw_deg: 30, colour: [0.8, 0.15, 0.2]}
  - {kind: cable, at: [6.9, 4.1], yaw_deg: 70, colour: [0.08, 0.08, 0.08]}
dock: [4.345, 2.2, 0]
rooms:
  living room: [3.0, 2.0]
  kitchen: [6.5, 2.5]
  hallway: [5.0, 4.1]
  bedroom: [1.4, 4.2]
  bathroom: [5.5, 5.7]
landmarks: {sofa: [1.6, 0.5], dining table: [5.8, 1.3], dog bowl: [4.85, 2.7], bed: [1.05, 5.8]}
