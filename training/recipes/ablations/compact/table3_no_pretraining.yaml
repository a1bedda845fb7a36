# Table 3, row 5: both, with a crop encoder that learns from the paragraphs. No sightings can be kept, so it is slow.
extends: table3_full.yaml
output: runs/ablations/compact/table3_no_pretraining
model:
  captioner:
    pretrained_crop_encoder: false
