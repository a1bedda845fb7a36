# Table 3, row 3: the objects of all views alone.
extends: table3_full.yaml
output: runs/ablations/compact/table3_all_views
model:
  captioner:
    trajectory_attention: false
