# What the robot names unasked: each label, with other ways in which it may look. Model-written.
# After a change, run scripts/write-vocabulary.
things:
  # The living
  person: [a person's legs, a person's bare feet, someone standing in shoes and trousers, a person sitting on the floor]
  cat: [a cat's legs and paws]
  dog: [a dog's legs and paws]
  rabbit:
  bird:
  # Furniture
  sofa: [a couch, the underside of a sofa]
  armchair:
  chair: [chair legs, the wheeled base of an office chair, a dining chair, a row of chairs, dark upholstered chairs]
  high chair:
  stool: [a step stool]
  bench:
  table: [table legs]
  coffee table: [a low table by a sofa]
  dining table: [chairs around a table]
  desk: [a desk and a chair]
  bed:
  cot: [a baby's crib]
  nightstand: [a bedside table, a bedside cabinet with drawers]
  wardrobe: [a closet, louvred closet doors, a tall wooden cupboard]
  cabinet: [kitchen cabinets, a cupboard, a sideboard]
  chest of drawers:
  shelf: [a bookcase]
  shoe rack:
  tv stand: [a low cabinet under a television]
  piano:
  ottoman:
  clothes rack: [a clothes airer]
  # Fixtures and appliances
  door: [a glass door, a sliding door]
  window: [a window frame]
  curtain:
  stairs: [a staircase]
  railing:
  room divider:
  radiator:
  fireplace:
  mirror:
  lamp:
  fan:
  air conditioner:
  tv: [a television]
  speaker:
  computer:
  printer:
  refrigerator:
  oven: [a stove]
  dishwasher:
  microwave:
  washing machine:
  sink:
  toilet:
  bathtub:
  shower:
  bathroom scale:
  socket: [a power strip]
  vacuum cleaner:
  exercise machine: [a treadmill, a weight bench]
  # Things
  shoe: [a sneaker, a pair of shoes, a sandal]
  boot:
  slipper:
  sock: [a striped sock lying on the floor]
  clothes: [a pile of clothes, a shirt, a jacket]
  towel:
  rag: [a crumpled cloth, a dishcloth]
  blanket:
  cushion: [a pillow]
  rug: [a doormat, the edge of a rug]
  bag: [a plastic bag, a shopping bag, a handbag]
  backpack:
  suitcase:
  box: [a cardboard box, a plastic storage box, a food carton]
  basket: [a laundry basket]
  bin: [a trash can, a wastepaper basket, a patterned waste bin]
  bucket:
  broom: [a mop]
  ladder:
  toolbox:
  cable: [a power cord, tangled wires]
  charger:
  phone:
  laptop:
  remote control:
  headphones:
  glasses:
  wallet:
  keys:
  coin:
  jewellery:
  pen: [a pencil]
  scissors:
  book:
  paper: [a sheet of paper, a newspaper]
  toilet roll:
  toy: [a stuffed animal, a toy car, toy bricks, a doll, a dog's chew toy]
  ball:
  balloon:
  pushchair:
  bicycle:
  scooter:
  dumbbell: [a barbell]
  yoga mat:
  guitar:
  umbrella:
  hat:
  bottle: [a plastic jug]
  can:
  jar:
  cup: [a mug, a drinking glass]
  plate:
  bowl: [a pet's food bowl]
  pot: [a saucepan]
  cutlery:
  fruit:
  food:
  plant: [a flower pot]
  vase:
  candle:
  picture:
  clock:
  pet bed:
  litter tray:
  scratching post:
  cage:
  pet waste: [dog poop]
  puddle: [a spill on the floor]
  broken glass:
# Never named. They are what a view of nothing looks like.
backgrounds:
  [an empty floor, a carpet, a wooden floor, a tiled floor, a linoleum floor, a concrete floor, a blank wall, a skirting board,
   a corner of a room, a ceiling, an empty room, a hallway, a shadow, darkness, a bright light, a blur, a plain colour, a pattern,
   a brick wall, a tiled wall, stripes, wooden boards, an abstract picture, a far view of a room, floorboards,
   a wooden floor and a grey wall, a knot in a wooden floor, a joint between floor tiles]
# The things that suggest a name for a room.
rooms:
  kitchen: [refrigerator, oven, dishwasher, microwave]
  living room: [sofa, tv, tv stand, coffee table, fireplace]
  bedroom: [bed, wardrobe, nightstand]
  bathroom: [toilet, bathtub, shower]
  dining room: [dining table]
  study: [desk, computer, printer]
  nursery: [cot]
  laundry: [washing machine]
  hall: [shoe rack]
