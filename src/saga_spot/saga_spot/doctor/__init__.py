"""What `saga doctor` checks of a robot and its topics. Nothing here takes the lease or sends a command."""
