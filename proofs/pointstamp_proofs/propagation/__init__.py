"""The proof that incremental propagation gives the declarative frontier."""

from pointstamp_proofs.propagation.proof import theorems

__all__ = ["theorems"]
