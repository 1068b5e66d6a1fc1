# What should be done with which thing.

Prompt[] prompts
string motion  # Empty where the roles say it all.
Embedding motion_embedding  # Where there is one, `motion` only names it.
