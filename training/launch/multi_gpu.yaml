# One machine, one process for each GPU. Mixed precision is the recipe's, unless
# the launcher is given --mixed_precision bf16 or fp16.
#   accelerate launch --config_file training/launch/multi_gpu.yaml --num_processes 4 -m cabot_training paper
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
gpu_ids: all
num_machines: 1
num_processes: 4
