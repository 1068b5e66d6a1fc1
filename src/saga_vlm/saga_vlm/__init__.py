"""The client for vision-language servers."""
