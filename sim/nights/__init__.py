"""Bad nights: seeded faults against the whole daemon, judged by true temperatures beside a twin with no daemon."""
