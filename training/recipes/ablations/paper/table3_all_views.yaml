# Table 3, row 3: regions alone, averaged over the views.
extends: table3_no_pretraining.yaml
output: runs/ablations/paper/table3_all_views
model:
  captioner:
    trajectory_attention: false
