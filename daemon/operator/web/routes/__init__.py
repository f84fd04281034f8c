"""The JSON API. A route's docstring is its description in OpenAPI."""
