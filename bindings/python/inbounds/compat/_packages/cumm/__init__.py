"""Stands in for as much of cumm as spconv's voxel generator needs."""
