# The agent for rooms, etcap/cabot-rooms. It renders its own practice rooms, about 4 MB each.
run: [rooms]
output: runs/rooms

practice:
  meshes:
    - runs/objects/base_mesh
    - runs/objects/gazebo
    - runs/objects/kaykit
    - runs/objects/kenney
    - runs/objects/poly_haven
    - runs/objects/quaternius
    - /usr/share/sweethome3d/furniture/BlendSwap-CC-0.sh3f
    - /usr/share/sweethome3d/furniture/BlendSwap-CC-BY.sh3f
  leave_out: [  # as in meshes.yaml
    apple, axe, broccoli, burger, cabbage, cake, candle holder, coffee maker, donut, dumbbell, first aid kit,
    frying pan, glasses, hammer, key, light bulb, paintbrush, pencil, plate, plunger, puzzle cube, screwdriver,
    teapot, watermelon, whisk,
    baseball bat, blender, clothes hanger, computer mouse, corn, mushroom, pliers, shovel, spoon, stapler, tablet,
    toilet paper, tomato, traffic cone, wrench,
  ]

rooms:
  pretrained: shipped
  scenes: 900
  optimizer: muon
  learning_rate: 3e-3
  weight_decay: 0.03
  clip_norm: 10
  schedule: linear
  warmup_steps: 30
  steps: 2000
  batch_size: 6  # rows of four views
  validate_every: 500
  validation_limit: 25  # rooms
