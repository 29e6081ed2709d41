"""The benchmark, run as `python -m benches`, and the inputs and references that it uses."""
