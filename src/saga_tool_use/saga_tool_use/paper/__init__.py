"""The networks and the recipe of Ding et al., "Learning secondary tool affordances of human partners"."""
