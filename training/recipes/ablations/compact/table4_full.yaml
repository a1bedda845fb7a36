# Table 4, row 4: action history and the historical vision encoder, trained on-policy.
# The other rows extend this one, so that all have its budget.
extends: compact
run: [on_policy]
reuse: shipped
output: runs/ablations/compact/table4_full
on_policy: &budget
  optimizer: muon
  learning_rate: 3e-3
  weight_decay: 0.03
  clip_norm: 5
  schedule: linear
  warmup_steps: 50
  steps: 500
  batch_size: 24
  validate_every: 500
  validation_limit: 32
  rounds: 3
  scenes: 100
navigator:  # for imitation.yaml
  <<: *budget
  rounds: 1
  scenes: 300  # as many as the three rounds fly in
