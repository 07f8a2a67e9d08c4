"""Tensors, splits of data for training, and trained models."""
