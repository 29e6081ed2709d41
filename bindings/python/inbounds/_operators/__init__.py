"""The functions that are written by hand, over the generated calls."""
