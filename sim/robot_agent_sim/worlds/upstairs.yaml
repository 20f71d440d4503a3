# A landing with an open stairwell, two rooms, and a study whose door is shut.
version: 1
walls:
  - [[0, 0], [8.4, 0], [8.4, 5.4], [0, 5.4], [0, 0]]
  - [[3, 0], [3, 1.0]]
  - [[3, 1.9], [3, 5.4]]
  - [[5.6, 0], [5.6, 0.8]]
  - [[5.6, 1.7], [5.6, 3.1]]
  - [[5.6, 4.0], [5.6, 5.4]]
  - [[5.6, 2.7], [8.4, 2.7]]
doors:
  - {between: [[5.6, 3.1], [5.6, 4.0]], closed: true}
drops:
  - {at: [3.55, 4.15], size: [1.0, 2.4]}
furniture:
  - {name: bed, at: [0.85, 4.3], size: [1.6, 2.1], height_m: 0.55, legs_m: 0.2, colour: [0.7, 0.7, 0.8]}
  - {name: wardrobe, at: [0.35, 1.0], size: [0.6, 1.6], height_m: 1.2}
  - {name: cot, at: [7.7, 2.25], size: [1.3, 0.75], height_m: 0.9, colour: [0.9, 0.85, 0.7]}
  - {name: desk, at: [7.6, 4.9], size: [1.3, 0.7], height_m: 0.75, legs_m: 0.7}
things:
  - {name: toy box, at: [7.0, 0.7], size: [0.3, 0.25], yaw_deg: 20, height_m: 0.07, colour: [0.2, 0.6, 0.3]}
carpets:
  - {at: [1.5, 2.7], size: [2.9, 5.3], colour: [0.55, 0.5, 0.6]}
dock: [4.3, 0.255, -90]
rooms: {landing: [4.4, 1.6], bedroom: [1.8, 2.2], nursery: [6.5, 1.4], study: [7.0, 3.9]}
landmarks: {bed: [0.85, 4.3], cot: [7.7, 2.25]}
