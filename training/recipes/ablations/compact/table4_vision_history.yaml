# Table 4, row 3: the historical vision encoder, without action history.
extends: table4_full.yaml
output: runs/ablations/compact/table4_vision_history
model:
  navigator:
    action_history: false
