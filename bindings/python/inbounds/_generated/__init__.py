"""What `make generate` derives from the operators' declarations."""
