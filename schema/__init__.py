"""The GraphQL types and their execution."""
