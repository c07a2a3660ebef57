"""From people's files and spellings to codes."""
