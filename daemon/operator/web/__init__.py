"""The page, the JSON API and the metrics, served from a thread of their own."""
