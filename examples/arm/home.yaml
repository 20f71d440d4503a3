# Two rooms, with a cup and a block that can be carried.
version: 1
walls:
  - [[0, 0], [6, 0], [6, 3.4], [0, 3.4], [0, 0]]
  - [[3.5, 0], [3.5, 1.2]]
  - [[3.5, 2.2], [3.5, 3.4]]
furniture:
  - {name: sofa, at: [1.6, 2.95], size: [1.8, 0.8], colour: [0.3, 0.42, 0.55]}
things:
  - {name: cup, at: [5.2, 0.7], size: [0.06, 0.06], height_m: 0.06, colour: [0.85, 0.15, 0.15], loose: true}
  - {name: block, at: [2.0, 0.5], size: [0.05, 0.05], colour: [0.15, 0.3, 0.85], loose: true}
dock: [0.255, 1.2, 180]
rooms: {living room: [1.8, 1.6], kitchen: [4.8, 2.2]}
landmarks: {sofa: [1.6, 2.95], cup: [5.2, 0.7], block: [2.0, 0.5]}
