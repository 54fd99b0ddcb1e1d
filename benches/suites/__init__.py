"""The suites: each module's `run` times its cases and checks their answers."""
