"""Any program, as a worker or as a model."""
