# Table 3, row 2: the end view's objects alone.
extends: table3_full.yaml
output: runs/ablations/compact/table3_end_view
model:
  captioner:
    region_attention: end_view
    trajectory_attention: false
