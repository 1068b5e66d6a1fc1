# What should be done with which thing.

Prompt[] prompts
string motion  # Empty where the roles say it all.
