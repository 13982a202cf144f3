"""Side-by-side timings: `python -m benchmarks SUITE`.

A suite is a module, listed in `__main__.SUITES`, whose `run_suite(settings)` yields `ResultTable`s.
"""
