"""Calls the library through its C ABI, in the same way on every backend.

INBOUNDS_LIBRARY       the shared library to test
INBOUNDS_TEST_BACKEND  cpu (the default), sim or gpu
INBOUNDS_TEST_DATA     the folder of real inputs with known answers, if there is one

An operator joins the tests of properties, views, calls, refusals, limits, faults and contexts with
one entry in `operators/`.
"""
