# Table 4, row 2: neither action history nor the historical vision encoder.
extends: table4_full.yaml
output: runs/ablations/compact/table4_no_history
model:
  navigator:
    action_history: false
    history_encoder: false
