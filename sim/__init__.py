"""Rooms, CFD, thermal models, workloads, the training environment and the benchmark."""
