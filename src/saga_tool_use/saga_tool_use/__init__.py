"""The before and after classifier of tools and actions."""
