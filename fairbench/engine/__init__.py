"""From options to records: planning, the pipeline, scheduling, back ends and the session."""
