# Table 3, row 6: both cross-attentions on the detector's ResNet. This is the paper recipe's own captioner.
extends: paper
run: [detector, captioner]
