# One room and a bathroom, 17 m².
version: 1
walls:
  - [[0, 0], [5.2, 0], [5.2, 3.4], [0, 3.4], [0, 0]]
  - [[3.5, 0], [3.5, 1.2]]
  - [[3.5, 2.1], [3.5, 3.4]]
furniture:
  - {name: bed, at: [1.05, 2.85], size: [2.0, 1.0], colour: [0.35, 0.45, 0.65]}
  - {name: desk, at: [2.3, 0.4], size: [1.1, 0.6], height_m: 0.75, legs_m: 0.7}
  - {name: bath, at: [4.35, 3.0], size: [1.6, 0.7], height_m: 0.55, colour: [0.95, 0.95, 0.95]}
carpets:
  - {at: [1.8, 1.6], size: [1.8, 1.2], colour: [0.6, 0.25, 0.25]}
dock: [0.255, 1.2, 180]
rooms: {bedroom: [1.8, 1.5], bathroom: [4.4, 1.4]}
landmarks: {desk: [2.3, 0.4], bed: [1.05, 2.85]}
