# Table 3, row 6: objects and trajectory tokens, on pre-trained perception.
# The other rows extend this one, so that all have its budget.
extends: compact
run: [captioner]
reuse: shipped
output: runs/ablations/compact/table3_full
captioner:
  steps: 400
  batch_size: 24
  validation_limit: 32
