"""What training reads and leaves behind: checkpoints, warm starts and cards."""
