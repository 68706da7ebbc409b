"""Made-up classes whose right marks are known, for the benchmarks and the tests."""
