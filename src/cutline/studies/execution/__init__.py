"""Running replicates in this process, on worker processes or on a cluster, with checkpoints."""
