"""From the options of a run to the tasks that it needs, checked before any work starts."""
