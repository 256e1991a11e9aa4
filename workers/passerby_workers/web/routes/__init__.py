"""The API, a file per subject. Each route's docstring is its description in the OpenAPI document."""
