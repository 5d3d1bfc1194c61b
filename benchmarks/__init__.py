"""Speed, memory and quality, measured on the installed program. See docs/benchmarks.md."""
