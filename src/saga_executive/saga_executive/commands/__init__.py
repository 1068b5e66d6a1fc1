"""Subcommands of `saga`."""
