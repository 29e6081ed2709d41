"""Autograd, and the operators that PyTorch's compiler sees."""
