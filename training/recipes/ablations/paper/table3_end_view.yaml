# Table 3, row 2: the end view's regions alone.
extends: table3_no_pretraining.yaml
output: runs/ablations/paper/table3_end_view
model:
  captioner:
    region_attention: end_view
    trajectory_attention: false
