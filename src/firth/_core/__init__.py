"""What every model shares: kernels, threads, progress, errors and files."""
