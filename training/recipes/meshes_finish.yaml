# The checkpoints in etcap/. After `meshes`, the crop encoder wins back what it lost on built-in objects.
extends: meshes
run: [crop_encoder]
reuse: runs/meshes/cabot-open
output: runs/finished
model:
  captioner: {beam_length_penalty: 2.0}
practice:
  scenes: 700
crop_encoder:
  pretrained: runs/meshes/crop_encoder/best
  learning_rate: 1.2e-3
  warmup_steps: 10
  steps: 500
  validate_every: 500
