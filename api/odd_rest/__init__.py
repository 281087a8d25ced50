"""ODD Platform's REST API, as adapters over the use cases that GraphQL calls."""
