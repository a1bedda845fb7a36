# The navigator of table4_full, trained as in the paper: by imitating the dataset's trajectories alone.
extends: table4_full.yaml
run: [navigator]
output: runs/ablations/compact/imitation
