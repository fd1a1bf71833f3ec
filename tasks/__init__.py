"""What runs on a worker: read inputs, call the science, write outputs."""
