"""Where pieces of work run: on threads or a cluster, with checkpoints."""
