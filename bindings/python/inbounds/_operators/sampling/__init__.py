"""Sampled maps: deformable convolution and the RoI family."""
