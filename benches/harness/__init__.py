"""What the suites share: inputs, timed processes, checks, and the results in their three forms."""
