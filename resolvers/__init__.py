"""What computed fields, mutations and subscriptions do."""
