# Table 3, row 4: trajectory attention alone.
extends: table3_no_pretraining.yaml
output: runs/ablations/paper/table3_trajectory
model:
  captioner:
    region_attention: none
