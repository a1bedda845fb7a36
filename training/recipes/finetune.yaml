# Adapts a trained checkpoint to your objects and paragraphs: see docs/finetuning.md.
# Of these stages, it runs those that the checkpoint has and that the data gives something to learn.
from: shipped
run: [finder, crop_encoder, judge, writer, captioner]
assets: []  # where the data's meshes were when it was written
output: runs/finetuned

practice:
  scenes: 400

finder: &gently
  optimizer: muon
  learning_rate: 1e-3
  weight_decay: 0.03
  clip_norm: 5
  schedule: linear
  warmup_steps: 20
  steps: 400
  batch_size: 24
  scenes: 400
  validation_limit: 50
  save_every: 100

crop_encoder:
  <<: *gently
  learning_rate: 1.5e-3
  steps: 1000
  batch_size: 12  # scenes, of about 16 crops each

judge:
  <<: *gently
  clip_norm: 1
  steps: 200
  batch_size: 32
  scenes: 100

writer:
  <<: *gently
  learning_rate: 2e-3
  clip_norm: 1
  steps: 300
  scenes: 2000
  validate_every: 50

captioner:
  <<: *gently
  clip_norm: 1
  steps: 500
