# Every stage of the compact preset, for a few steps. It checks a set-up; it learns nothing.
run: [finder, crop_encoder, captioner, navigator, on_policy]
preset: compact
output: runs/tiny

finder: &few_steps
  optimizer: muon
  learning_rate: 3e-3
  steps: 10
  batch_size: 4
  scenes: 4
  validation_limit: 2

crop_encoder: *few_steps
captioner: *few_steps
navigator: *few_steps

on_policy:
  <<: *few_steps
  rounds: 2
  scenes: 2
