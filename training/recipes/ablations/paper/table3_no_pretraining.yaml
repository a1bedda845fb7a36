# Table 3, row 5: both cross-attentions, on ImageNet's ResNet in place of the detector's.
extends: paper
run: [captioner]
reuse: runs/paper
output: runs/ablations/paper/table3_no_pretraining
captioner:
  pretrained: microsoft/resnet-50
