"""Independent statements of what each operator returns. None of them calls the library."""
