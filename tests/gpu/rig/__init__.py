"""What the tests on a real GPU need beyond the C ABI harness."""
