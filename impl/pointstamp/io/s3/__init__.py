"""S3, and stores that speak its protocol: checkpoints, inputs and outputs."""
