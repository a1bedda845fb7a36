# Table 3, row 4: trajectory tokens alone.
extends: table3_full.yaml
output: runs/ablations/compact/table3_trajectory
model:
  captioner:
    region_attention: none
