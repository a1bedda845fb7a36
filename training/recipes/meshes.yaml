# Perception on real meshes, and a captioner that refers. It begins from a `compact` run, whose navigator it keeps.
# docs/training.md says how to make its data, and where its meshes come from.
run: [finder, crop_encoder, judge, writer, namer]
preset: compact
model:
  captioner: {refers: true, trajectory_attention: false}
data: runs/etcap-1800
validation_split: validation_common
output: runs/meshes
reuse: runs/compact/cabot
mixed_precision: auto

practice:
  scenes: 3000
  meshes:
    - runs/objects/base_mesh
    - runs/objects/gazebo
    - runs/objects/kaykit
    - runs/objects/kenney
    - runs/objects/poly_haven
    - runs/objects/quaternius
    - /usr/share/sweethome3d/furniture/BlendSwap-CC-0.sh3f
    - /usr/share/sweethome3d/furniture/BlendSwap-CC-BY.sh3f
  validation_meshes:
    - runs/objects/aws
    - /usr/share/sweethome3d/furniture/KatorLegaz.sh3f
  # Of the packs' 89 other categories, in the order of their names' SHA-256: the first 25 test new words,
  leave_out: [
    apple, axe, broccoli, burger, cabbage, cake, candle holder, coffee maker, donut, dumbbell, first aid kit,
    frying pan, glasses, hammer, key, light bulb, paintbrush, pencil, plate, plunger, puzzle cube, screwdriver,
    teapot, watermelon, whisk,
    # and the next 15 validate them.
    baseball bat, blender, clothes hanger, computer mouse, corn, mushroom, pliers, shovel, spoon, stapler, tablet,
    toilet paper, tomato, traffic cone, wrench,
  ]

finder: &small_network
  pretrained: runs/compact/cabot
  optimizer: muon
  learning_rate: 3e-3
  weight_decay: 0.03
  clip_norm: 5
  schedule: linear
  warmup_steps: 30
  steps: 2200
  batch_size: 24
  scenes: 1200
  validate_every: 1100
  validation_limit: 150

crop_encoder:
  <<: *small_network
  learning_rate: 4e-3
  steps: 2800
  batch_size: 12  # scenes, of about 16 crops each
  validate_every: 700

judge: &from_nothing
  optimizer: muon
  learning_rate: 3e-3
  weight_decay: 0.03
  schedule: linear
  warmup_steps: 30
  steps: 1200
  batch_size: 32
  scenes: 600
  validate_every: 400
  validation_limit: 150

writer:
  <<: *from_nothing
  steps: 900
  scenes: null
  validate_every: 450
  validation_limit: 100

namer:
  learning_rate: 1e-3
  weight_decay: 1
  schedule: linear
  steps: 1500
  batch_size: 256
  scenes: 2000
  validation_limit: 150
