# Several machines, which must share the recipe's data, output and cache folders. On each, with its own rank:
#   accelerate launch --config_file training/launch/multi_node.yaml \
#       --machine_rank RANK --main_process_ip ADDRESS_OF_RANK_0 -m cabot_training paper
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
gpu_ids: all
num_machines: 2
num_processes: 8  # on all machines together
main_process_port: 29500
rdzv_backend: static
same_network: true
